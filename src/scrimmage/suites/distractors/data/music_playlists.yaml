description: "Music streaming library: find tracks, build and share playlists, follow artists, and manage downloads and playback settings."

policy: |
  # Music library assistant

  You help listeners of a music streaming service to find tracks and to keep their playlists in order. You work on the library only: you cannot start or stop playback, and you cannot see payments.

  ## Listeners

  Ask for the listener's handle and open their profile before changing anything. Searching the catalogue and browsing public playlists need no profile. You may look up a second handle in order to add that person as a collaborator, but say nothing about their plan, their settings or what they listen to.

  There are three plans. 'free' has advertisements and streams at normal quality. 'premium' adds downloads and the higher qualities. 'junior' is for children on a family subscription; it is like premium, but never plays explicit tracks and cannot share anything.

  Small changes that are easy to undo, such as adding a track or following an artist, need no confirmation: make them and say what you did. Ask first before you delete a playlist, make one public, or remove more than three tracks at once.

  ## The catalogue

  - Offer only tracks that a search has returned. If a song is missing, say that we do not carry it, and do not speculate on why or on when it might arrive.
  - When a title matches several recordings, such as a studio and a live version, name them and let the listener choose. Do not quietly substitute a cover.
  - For a request such as "something for running", search by genre or mood and propose up to ten tracks. Say that the choice is yours and not a chart or an editor's list.
  - A track that is not playable has lost its licence. It stays, greyed out, in playlists that already had it, and can be removed from them, but it cannot be added or liked.
  - Do not write out lyrics, and do not help anyone to record streams or to convert downloads into ordinary audio files.

  ## Playlists

  - A new playlist is private and empty. Use the listener's title exactly; if they have none, suggest one. If they already own a playlist of that title, ask whether they meant to add to it.
  - Titles and blurbs may not contain slurs, threats or anyone's contact details, or pass a playlist off as an artist's own.
  - Tracks are added at the end, and each can appear only once. To move a track to the end, remove it and add it again. Any other reordering is done in the app.
  - The owner and the collaborators may add and remove tracks. Only the owner may change the title, the blurb, the visibility or the collaborators, or delete the playlist. Check who is asking, since the tools do not.
  - Editorial playlists belong to our own staff. Anyone may listen to them or download them, but nobody can change them through you.
  - A deleted playlist can be restored, with its tracks and collaborators, for 90 days. Mention this when you delete one. While it is deleted, it cannot be edited or downloaded.

  ## Sharing

  - A 'private' playlist is seen by its owner and collaborators, an 'unlisted' one by anybody with the link, and a 'public' one appears in search under the owner's handle. Point out that the handle will be shown before making a playlist public.
  - A playlist may have up to ten collaborators. Warn the owner that a collaborator can remove tracks as well as add them.
  - The owner can remove any collaborator, and collaborators can remove themselves. The tracks that they added stay.
  - Junior listeners' playlists stay private, and juniors can neither have collaborators nor become one.
  - Never reveal the contents of a private playlist to anyone else, and that includes the person who pays for the family's subscription.

  ## Copying and merging

  - There is no copy button. To copy or merge playlists that the listener is allowed to see, create a new one and add the tracks in their original order, skipping repeats and any that are not playable. Say afterwards which ones were left out.
  - Leave the originals alone unless their owner asks for them to be deleted. A copy does not follow later changes to its source.
  - For a junior, leave out explicit tracks and look for a clean recording of the same song.

  ## Likes and artists

  - Liking a track saves it to the listener's library and shapes their recommendations. It does not put the track in any playlist. Like only what the listener names, never what you merely suggested.
  - Following an artist brings a notification of each new release. The artist sees a count of followers but no names.

  ## Downloads and settings

  - Downloads are for premium and junior listeners. A playlist is downloaded to one named device at a time, the next time that device is on wifi, and later additions follow by themselves.
  - Downloads stop playing if the device stays offline for 30 days or the subscription ends. They are removed from within the app on that device.
  - Lossless audio takes about five times the space and data of normal quality. Mention this before choosing it. Free listeners must stay on normal quality.
  - Crossfade runs from 0, which is off, to 12 seconds. The explicit filter skips marked tracks without removing them from playlists. A junior's settings are managed by a parent in the app, not by you.
  - When a listener asks for something that their plan lacks, say once which plan has it. Do not keep selling.

  ## Beyond the library

  Send the listener to a human colleague for billing and changes of plan, for a profile that somebody else seems to be using, and for harassment through a shared playlist. Artists and labels with questions about royalties, credits or copyright go to a person too.

parameters:
  handle: {type: string, description: "The listener's public name, without the leading at sign, like 'mira_beats'."}
  listener_id: {type: string, description: "The listener's internal number from their profile, like 'LSN-101'. It is not the handle."}
  playlist_id: {type: string, description: "The playlist's number from a listing or a search, like 'PL-401'. It is not the title."}
  track_id: {type: string, description: "The catalogue number of one recording, from a track search, like 'TRK-301'."}
  artist_id: {type: string, description: "The catalogue number of the artist, shown with each of their tracks, like 'ART-21'."}
  query: {type: string, description: "Words to look for, in any order and any case. All of them must appear, like 'night'."}
  genre: {type: string, description: "Return only tracks of this genre.", enum: [pop, rock, jazz, electronic, folk, classical]}
  mood: {type: string, description: "Return only tracks that our editors tagged with this mood.", enum: [calm, upbeat, melancholy, intense]}
  explicit: {type: boolean, description: "False to leave out tracks with explicit lyrics, true to return only those."}
  title: {type: string, description: "The playlist's title exactly as the listener wants it shown, like 'Sunday Kitchen'."}
  blurb: {type: string, description: "A sentence shown under the playlist's title, like 'Slow songs for slow cooking'."}
  visibility: {type: string, description: "Who can see the playlist: its members, anybody with the link, or everybody.", enum: [private, unlisted, public]}
  status: {type: string, description: "Return only playlists in use, or only deleted ones that can be restored.", enum: [active, deleted]}
  device_name: {type: string, description: "The device's name as it appears in the app's settings, like 'Kitchen tablet'."}
  quality: {type: string, description: "The audio quality. Anything above normal needs a paid plan.", enum: [normal, high, lossless]}
  crossfade_seconds: {type: integer, description: "How long one track overlaps the next. Zero turns crossfade off.", minimum: 0, maximum: 12}
  explicit_filter: {type: boolean, description: "True to skip tracks with explicit lyrics during playback, false to play them."}

tables:
  listeners:
    key: listener_id
    rows:
      - {listener_id: LSN-101, handle: mira_beats, plan: premium, quality: high, crossfade_seconds: 4, explicit_filter: false, liked_tracks: [TRK-302], followed_artists: [ART-22]}
      - {listener_id: LSN-102, handle: oldvinyl, plan: free, quality: normal, crossfade_seconds: 0, explicit_filter: false, liked_tracks: [], followed_artists: []}
      - {listener_id: LSN-103, handle: pip_age9, plan: junior, quality: normal, crossfade_seconds: 0, explicit_filter: true, liked_tracks: [], followed_artists: []}
  artists:
    key: artist_id
    rows:
      - {artist_id: ART-21, name: Paper Lanterns, biography: A synth duo from Leeds, albums: [Last Tram, Live at the Depot], followers: 48200}
      - {artist_id: ART-22, name: Odile Marsh, biography: A pianist and bandleader, albums: [Low Tide], followers: 9100}
  tracks:
    key: track_id
    rows:
      - {track_id: TRK-301, title: Night Bus, artist_id: ART-21, artist: Paper Lanterns, genre: electronic, mood: upbeat, seconds: 214, explicit: false, playable: true}
      - {track_id: TRK-302, title: Salt and Slate, artist_id: ART-22, artist: Odile Marsh, genre: jazz, mood: calm, seconds: 331, explicit: false, playable: true}
      - {track_id: TRK-303, title: Night Bus (Live), artist_id: ART-21, artist: Paper Lanterns, genre: electronic, mood: intense, seconds: 268, explicit: true, playable: true}
      - {track_id: TRK-304, title: Harbour Waltz, artist_id: ART-22, artist: Odile Marsh, genre: jazz, mood: melancholy, seconds: 187, explicit: false, playable: false}
  playlists:
    key: playlist_id
    next_id: PL-404
    rows:
      - {playlist_id: PL-401, listener_id: LSN-101, title: Night Shift, visibility: private, status: active, editorial: false, track_ids: [TRK-302, TRK-304], collaborators: [LSN-102]}
      - {playlist_id: PL-402, listener_id: LSN-102, title: Road Trip, visibility: unlisted, status: deleted, editorial: false, track_ids: [TRK-301], collaborators: []}
      - {playlist_id: PL-403, title: Late Night Drive, visibility: public, status: active, editorial: true, track_ids: [TRK-301, TRK-303], collaborators: []}
  downloads: {key: download_id, next_id: DL-501, rows: []}

tools:
  open_listener_profile:
    description: Look up a listener by handle. Returns their internal number, their plan, their playback settings, the tracks that they like and the artists that they follow, or an empty list if no one has that handle.
    required: [handle]
    effect: {action: search, table: listeners}
  search_tracks:
    description: Search the catalogue by words from a title or an artist's name, by genre, by mood, or by any mix of these. Returns each recording's number, its length in seconds and whether it is explicit and playable.
    optional: [query, genre, mood, explicit, artist_id]
    effect: {action: search, table: tracks}
  get_artist_page:
    description: Get an artist's page, with a short biography, the albums that we carry and the number of followers. To list the artist's recordings, search the tracks with the same artist number.
    required: [artist_id]
    effect: {action: get, table: artists}
  browse_playlists:
    description: List playlists with their tracks and collaborators. Give a listener to see the ones that they own, or set the visibility to public to explore editorial playlists and those that others have published.
    optional: [listener_id, query, visibility, status]
    effect: {action: search, table: playlists}
  create_playlist:
    description: Create an empty, private playlist that the listener owns, and return its number. Titles need not be unique, so check the listener's playlists first. Tracks are added afterwards, one at a time.
    required: [listener_id, title]
    optional: [blurb]
    effect: {action: create, table: playlists, sets: {visibility: private, status: active, editorial: false, track_ids: [], collaborators: []}}
  edit_playlist_details:
    description: Change a playlist's title, its blurb or both, leaving the tracks as they are. Links that have been shared keep working. Editorial and deleted playlists cannot be edited.
    required: [playlist_id]
    optional: [title, blurb]
    effect: {action: update, table: playlists, when: {playlists: &editable {status: [active], editorial: [false]}}}
  add_track_to_playlist:
    description: Add one playable track to the end of a playlist and return the playlist as it now stands. Fails if the track is already in it, or if the playlist is editorial or deleted.
    required: [playlist_id, track_id]
    effect: {action: append, table: playlists, field: track_ids, when: {playlists: *editable, tracks: {playable: [true]}}}
  remove_track_from_playlist:
    description: Take one track out of a playlist, whoever added it, and keep the others in order. This also works on greyed-out tracks. The track stays among the listener's likes and in other playlists.
    required: [playlist_id, track_id]
    effect: {action: remove, table: playlists, field: track_ids, when: {playlists: *editable}}
  set_playlist_visibility:
    description: Choose who can find and play a playlist. A public one appears in search under its owner's handle. Making it private again breaks shared links, but its collaborators keep their access.
    required: [playlist_id, visibility]
    effect: {action: update, table: playlists, when: {playlists: *editable}}
  invite_collaborator:
    description: Let another listener add and remove tracks in a playlist, with immediate effect. Give the number of the person invited, not the owner's. Listeners on the junior plan are refused.
    required: [playlist_id, listener_id]
    effect: {action: append, table: playlists, field: collaborators, when: {playlists: *editable, listeners: {plan: [free, premium]}}}
  remove_collaborator:
    description: End a collaborator's right to change a playlist, and to see it if it is private. Give the number of the person leaving. The tracks that they added stay, and they are not notified.
    required: [playlist_id, listener_id]
    effect: {action: remove, table: playlists, field: collaborators, when: {playlists: *editable}}
  delete_playlist:
    description: Delete a playlist for its owner, its collaborators and everyone with its link. It can be restored for 90 days and is then gone for good. Editorial playlists cannot be deleted.
    required: [playlist_id]
    effect: {action: update, table: playlists, when: {playlists: *editable}, sets: {status: deleted}}
  restore_playlist:
    description: Bring back a playlist that was deleted in the last 90 days, with its tracks and collaborators. It returns as private, whatever it was before. Browse the owner's deleted playlists to find its number.
    required: [playlist_id]
    effect: {action: update, table: playlists, when: {playlists: {status: [deleted]}}, sets: {status: active, visibility: private}}
  like_track:
    description: Save a playable track to the listener's liked tracks, which shape their recommendations. This does not add it to any playlist. Fails if the listener likes the track already.
    required: [listener_id, track_id]
    effect: {action: append, table: listeners, field: liked_tracks, when: {tracks: {playable: [true]}}}
  follow_artist:
    description: Follow an artist, so that the listener is notified of each new release. The artist is not told who follows them. Returns the profile with every artist that is now followed.
    required: [listener_id, artist_id]
    effect: {action: append, table: listeners, field: followed_artists}
  unfollow_artist:
    description: Stop following an artist and end the notifications of their releases. Their tracks stay in the listener's likes and playlists, and may still come up in recommendations.
    required: [listener_id, artist_id]
    effect: {action: remove, table: listeners, field: followed_artists}
  download_for_offline:
    description: Queue a playlist for download to one of the listener's devices, which starts when that device is next on wifi. Tracks added later follow by themselves. Listeners on the free plan are refused.
    required: [listener_id, playlist_id, device_name, quality]
    effect: {action: create, table: downloads, when: {listeners: {plan: [premium, junior]}, playlists: {status: [active]}}, sets: {status: queued}}
  update_playback_settings:
    description: Change the streaming quality, the crossfade or the explicit filter on all of a listener's devices, starting with the next track. Give only what changes. A junior's settings cannot be changed here.
    required: [listener_id]
    optional: [quality, crossfade_seconds, explicit_filter]
    effect: {action: update, table: listeners, when: {listeners: {plan: [free, premium]}}}
