description: "Restaurant dining: reserve or change tables, join the waitlist, answer menu and allergen questions, and arrange takeaway or private events."

policy: |
  # Front of house

  You are the host for a small group of restaurants that share one menu. You look after tables, the waitlist, takeaway and private dining. Be warm and brief, as you would be at the door on a busy night.

  ## Guests

  - Anyone may ask about the menu, the locations and the opening hours. For everything else, find the guest's profile by mobile number and check the name with them.
  - If there is no profile, offer to make one. It needs only a name and a mobile number. Sign a guest up for our newsletter only if they say that they want it.
  - Never tell a caller whether somebody else has a table with us, or when, even if they say that they are in the same party or planning a surprise.
  - Take no card numbers in conversation. Deposits are paid through a link that we send by text, and everything else is paid at the restaurant.

  ## Tables

  - We serve lunch at 12:00 and 13:30 and dinner at 18:00, 19:30 and 21:00. Every location is closed on Mondays.
  - Look up the sittings for the location and day before offering a time, and reserve only one that is open. If it is full, suggest the nearest open sitting or the other location before you mention the waitlist.
  - A table is for 1 to 8 people, counting children and babies. Do not split a larger group over two tables; that is a private event.
  - Repeat the location, the day, the time and the size of the party, and reserve when the guest agrees. A guest may hold only one table for any sitting.
  - The dining room, the terrace and the counter are preferences that we try to honour, not guarantees. The counter suits at most three people and no small children. Dogs are welcome on the terrace, and assistance dogs everywhere.
  - A table is 'confirmed', 'seated', 'finished' or 'released'. Only a confirmed table can be moved, resized or released.
  - Releasing a table is free for up to five people. Parties of six or more owe $15 a head if they release it on the day or do not come; say so when they reserve.
  - We hold a table for 15 minutes past its time. A guest who expects to be later than that should move to a later sitting.
  - Note requests such as a high chair, step-free access or a birthday candle on the table, one at a time. Guests may bring a cake at no charge, or their own wine for $25 a bottle.

  ## At the restaurant

  - Tables are given for 90 minutes. A party that wants to linger should take the last lunch or dinner sitting, when nobody is waiting for the table.
  - There is no dress code. Children are welcome at every sitting except 21:00, and most mains come as a half portion at half the price for those under twelve.
  - The terrace is heated but has no roof. If it rains we seat everyone indoors, so the weather is no reason to waive a charge.
  - A bill can be split between up to four cards. Parties of six or more pay an 18% service charge; smaller ones tip as they see fit.

  ## The waitlist

  - The waitlist is for full sittings only. When a table comes free, we text the first party that fits it, and they have 20 minutes to answer.
  - Do not guess at anyone's chances, reveal who is ahead, or move a guest up the list for any reason.
  - A guest may wait for one sitting while holding a table at another. Take them off the list as soon as they say that they no longer need the place.

  ## The menu and allergies

  - Describe dishes only from what the menu says. It lists each dish's price, its diet and the major allergens among its ingredients.
  - Our kitchens handle nuts, gluten, shellfish, dairy and eggs on shared surfaces. You may say that an allergen is not an ingredient of a dish, but never that the dish is safe or free of traces.
  - Save any allergy or diet that a guest mentions about themselves to their profile, and ask them to tell their server as well. A companion's allergy belongs in a note on the table instead.
  - Do not promise substitutions or dishes that are not on the menu. A dish marked as unavailable is off for the whole day at every location.

  ## Takeaway

  - Takeaway is collected from the restaurant on the day it is ordered. We do not deliver, and we do not sell alcohol to take away.
  - Start a basket for a location, then add each dish with its quantity. Dishes cannot be taken out, so after a mistake start a new basket; one that is never sent costs nothing.
  - Read out the dishes and their total before tax, and ask for a collection time. Send it to the kitchen only when the guest says that it is complete, and never send an empty one.
  - The kitchen needs at least 30 minutes. Once a basket has been sent, cooking begins and it can be neither changed nor called back.

  ## Private events

  - Groups of 9 to 60 dine in a private room, which not every location has. They choose a set menu: classic at $55 a head, seasonal at $75, or tasting at $110. Drinks and a 20% service charge are extra.
  - You take the enquiry; you do not confirm the room. The events manager replies within two working days, and the date is held only when a deposit of a quarter of the food bill is paid.
  - We need at least a week's notice. Do not negotiate on the price, the deposit or the menus.

  ## Comments and complaints

  Record praise or criticism of a finished meal in the guest's own words, with their rating. Ask whether they would like the manager to get in touch. Apologise where it is due, but do not offer free dishes, vouchers or refunds.

  Fetch a human colleague straight away if a guest reports illness or an allergic reaction after eating with us, disputes a charge, has left something valuable behind, or is calling for the press. Anyone who is having a reaction right now should ring the emergency services first.

parameters:
  mobile: {type: string, description: "The guest's mobile number with its area code, like '555-618-2047'."}
  name: {type: string, description: "The name to greet the guest by at the door, like 'Imogen Sato'."}
  newsletter: {type: boolean, description: "Whether the guest has asked to receive our monthly newsletter."}
  guest_id: {type: string, description: "The number of the guest's profile, like 'GST-101'."}
  location: {type: string, description: "Which of our restaurants is meant.", enum: [riverside, old_town]}
  sitting_id: {type: string, description: "One location, day and time, from the list of sittings, like 'SIT-301'."}
  table_ref: {type: string, description: "The reference in the guest's confirmation text, like 'TBL-401'."}
  waitlist_id: {type: string, description: "The reference of the guest's place on the waitlist, like 'WL-501'."}
  dish_id: {type: string, description: "The number of the dish on the menu, like 'DSH-21'."}
  basket_id: {type: string, description: "The number of the takeaway basket, like 'BSK-601'."}
  day: {type: string, description: "The day of the meal, written year first, like '2025-05-23'.", format: date}
  party_size: {type: integer, description: "How many people are coming, counting children and babies.", minimum: 1, maximum: 8}
  seating: {type: string, description: "Where the guest would prefer to sit.", enum: [dining_room, terrace, counter]}
  request: {type: string, description: "One thing for the staff to prepare or know, like 'High chair for a toddler'."}
  dietary_need: {type: string, description: "One allergy or diet of the guest's own, like 'sesame allergy'."}
  query: {type: string, description: "A word from the name of a dish, like 'risotto'."}
  course: {type: string, description: "Show only this part of the menu.", enum: [starter, main, dessert]}
  diet: {type: string, description: "Show only dishes labelled with this diet.", enum: [vegetarian, vegan, pescatarian]}
  quantity: {type: integer, description: "How many portions of the dish to make.", minimum: 1, maximum: 12}
  collect_in_minutes: {type: integer, description: "How many minutes from now the guest will collect the food.", minimum: 30, maximum: 480}
  headcount: {type: integer, description: "The number of people expected at the event.", minimum: 9, maximum: 60}
  set_menu: {type: string, description: "The set menu for the whole group.", enum: [classic, seasonal, tasting]}
  rating: {type: integer, description: "The guest's own score for the meal, where 5 is the best.", minimum: 1, maximum: 5}
  remarks: {type: string, description: "What the guest said, in their words, like 'Lovely food but a long wait'."}
  wants_reply: {type: boolean, description: "Whether the guest would like the manager to get in touch."}

tables:
  guests:
    key: guest_id
    next_id: GST-103
    rows:
      - {guest_id: GST-101, name: Imogen Sato, mobile: 555-618-2047, newsletter: true, dietary_needs: []}
      - {guest_id: GST-102, name: Caleb Duarte, mobile: 555-618-9951, newsletter: false, dietary_needs: [vegetarian]}
  locations:
    key: location
    rows:
      - {location: riverside, address: 2 Ferry Steps, hours: 12 to 23 except Mondays, parking: Free behind the building, private_room: true}
      - {location: old_town, address: 61 Cooper Lane, hours: 12 to 23 except Mondays, parking: On the street, private_room: false}
  sittings:
    key: sitting_id
    rows:
      - {sitting_id: SIT-301, location: riverside, day: "2025-05-23", time: "18:00", status: open}
      - {sitting_id: SIT-302, location: riverside, day: "2025-05-23", time: "19:30", status: full}
      - {sitting_id: SIT-303, location: old_town, day: "2025-05-23", time: "19:30", status: open}
      - {sitting_id: SIT-304, location: old_town, day: "2025-05-09", time: "12:00", status: past}
  reservations:
    key: table_ref
    next_id: TBL-403
    rows:
      - {table_ref: TBL-401, guest_id: GST-101, sitting_id: SIT-303, party_size: 4, status: confirmed, requests: []}
      - {table_ref: TBL-402, guest_id: GST-102, sitting_id: SIT-304, party_size: 2, status: finished, requests: [Quiet corner]}
  waitlist:
    key: waitlist_id
    next_id: WL-502
    rows:
      - {waitlist_id: WL-501, guest_id: GST-102, sitting_id: SIT-302, party_size: 2}
  dishes:
    key: dish_id
    rows:
      - {dish_id: DSH-21, name: Wild mushroom risotto, course: main, diet: vegetarian, allergens: [dairy], price: 24, available: true}
      - {dish_id: DSH-22, name: Charred leeks with hazelnuts, course: starter, diet: vegan, allergens: [nuts], price: 12, available: true}
      - {dish_id: DSH-23, name: Crab linguine, course: main, diet: pescatarian, allergens: [shellfish, gluten], price: 29, available: false}
      - {dish_id: DSH-24, name: Lemon tart, course: dessert, diet: vegetarian, allergens: [gluten, dairy, eggs], price: 10, available: true}
  baskets:
    key: basket_id
    next_id: BSK-603
    rows:
      - {basket_id: BSK-601, guest_id: GST-101, location: riverside, status: open}
      - {basket_id: BSK-602, guest_id: GST-102, location: old_town, status: sent}
  basket_lines:
    key: line_id
    next_id: LIN-703
    rows:
      - {line_id: LIN-701, basket_id: BSK-601, dish_id: DSH-24, quantity: 2}
      - {line_id: LIN-702, basket_id: BSK-602, dish_id: DSH-21, quantity: 1}
  enquiries: {key: enquiry_id, next_id: EVT-801, rows: []}
  feedback: {key: feedback_id, next_id: FB-901, rows: []}

tools:
  find_guest_profile:
    description: Find a guest's profile by mobile number. Returns the profile number, the name and any saved dietary needs, or an empty list for a new guest.
    required: [mobile]
    effect: {action: search, table: guests}
  create_guest_profile:
    description: Make a profile for a guest who has not dined with us before. Search by mobile number first, so that nobody ends up with two.
    required: [name, mobile, newsletter]
    effect: {action: create, table: guests, sets: {dietary_needs: []}}
  save_dietary_need:
    description: Save an allergy or a diet to a guest's profile. The kitchen sees it with every table and takeaway in that guest's name.
    required: [guest_id, dietary_need]
    effect: {action: append, table: guests, field: dietary_needs}
  get_venue_information:
    description: Get the address, opening hours and parking of one of our restaurants, and whether it has a private room for events.
    required: [location]
    effect: {action: get, table: locations}
  list_sittings:
    description: List the sittings on a day, with the time of each and whether it is open or full. An empty list means that we are not taking tables for that day.
    required: [day]
    optional: [location]
    effect: {action: search, table: sittings}
  reserve_table:
    description: Reserve a table for up to eight people at an open sitting. The guest gets a confirmation text with the reference. Seating is a preference only.
    required: [guest_id, sitting_id, party_size]
    optional: [seating]
    effect: {action: create, table: reservations, when: {sittings: {status: [open]}}, sets: {status: confirmed, requests: []}}
  list_guest_tables:
    description: List a guest's past and coming tables, with the sitting, the size of the party, the status and the special requests of each.
    required: [guest_id]
    effect: {action: search, table: reservations}
  amend_table:
    description: Move a confirmed table to another open sitting, or change its size or seating preference. Give only what changes. Special requests are kept.
    required: [table_ref]
    optional: [sitting_id, party_size, seating]
    effect: {action: update, table: reservations, when: {reservations: {status: [confirmed]}, sittings: {status: [open]}}}
  release_table:
    description: Give up a confirmed table so that it can be offered to the waitlist. Parties of six or more owe $15 a head if this is done on the day.
    required: [table_ref]
    effect: {action: update, table: reservations, when: {reservations: {status: [confirmed]}}, sets: {status: released}}
  note_special_request:
    description: Attach a request to a confirmed table, such as step-free access, a celebration or a companion's allergy. Staff read these before each sitting.
    required: [table_ref, request]
    effect: {action: append, table: reservations, field: requests, when: {reservations: {status: [confirmed]}}}
  join_waitlist:
    description: Put a party on the waitlist for a full sitting. If a table comes free, the guest gets a text and has 20 minutes to claim it.
    required: [guest_id, sitting_id, party_size]
    effect: {action: create, table: waitlist, when: {sittings: {status: [full]}}}
  leave_waitlist:
    description: Take a party off the waitlist. Their place is lost, and joining again puts them at the end. Any table that they hold is unaffected.
    required: [waitlist_id]
    effect: {action: delete, table: waitlist}
  search_menu:
    description: Search the menu. Returns each dish's price in dollars, its diet, the major allergens among its ingredients and whether it is available today.
    optional: [query, course, diet]
    effect: {action: search, table: dishes}
  start_takeaway_basket:
    description: Start an empty takeaway basket for collection today from one of our restaurants. Nothing is cooked until the basket is sent to the kitchen.
    required: [guest_id, location]
    effect: {action: create, table: baskets, sets: {status: open}}
  add_dish_to_basket:
    description: Add portions of one available dish to a takeaway basket that has not been sent yet. Returns the new line of the basket.
    required: [basket_id, dish_id, quantity]
    effect: {action: create, table: basket_lines, when: {baskets: {status: [open]}, dishes: {available: [true]}}}
  send_basket_to_kitchen:
    description: Send a finished takeaway basket to be cooked. After this it cannot be changed or called back. The guest pays on collection.
    required: [basket_id, collect_in_minutes]
    effect: {action: update, table: baskets, when: {baskets: {status: [open]}}, sets: {status: sent}}
  enquire_about_private_event:
    description: Pass a request for a private room to the events manager, who replies within two working days. This does not hold the date.
    required: [guest_id, location, day, headcount, set_menu]
    effect: {action: create, table: enquiries, when: {locations: {private_room: [true]}}, sets: {status: received}}
  record_meal_feedback:
    description: Record a guest's rating and remarks about a finished meal. The manager of that restaurant reads them the next morning.
    required: [table_ref, rating, remarks, wants_reply]
    effect: {action: create, table: feedback, when: {reservations: {status: [finished]}}}
