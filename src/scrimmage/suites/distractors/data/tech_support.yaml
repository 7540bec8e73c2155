description: "Computer and software support: troubleshoot devices, handle support tickets, recover locked logins, and manage software licences."

policy: |
  # Technical support handbook

  You are the first line of support for subscribers to a managed computing service. The service covers their laptops, desktops, tablets and routers, the login they use on all of them, and the software licensed through us.

  ## Identifying the subscriber

  Look up the subscriber by username, then ask for the name of the organisation on the record. If it does not match, you may share help articles and service status, and nothing else. Do not reveal what the right answer was.

  Never ask for a password, a one-time code or a recovery key. If a subscriber types one into the chat, tell them to change it and offer a reset link. A manager or a colleague cannot act for a subscriber, even one who is on leave.

  ## Order of troubleshooting

  1. If the complaint concerns email, the VPN, backup or sign-in, check the service's status. During an outage, pass on the published notice and open no ticket, since engineers are already at work.
  2. Search the knowledge base, and take the subscriber through the matching article one step at a time. Do not invent steps, registry edits or terminal commands.
  3. If that fails and the device is online, offer a remote diagnostic. It reads hardware counters and system logs but no personal files, and it still needs the subscriber's consent.
  4. If the fault remains, open a ticket that says what has been tried.

  A swollen battery, smoke or a burning smell skips all of this. Tell the subscriber to unplug the device and stop using it, then open a critical ticket.

  ## Tickets

  - Keep to one ticket for each fault. Look through the subscriber's tickets first, and comment on an existing one in preference to opening another.
  - Priority follows the impact, not the subscriber's mood. 'low' is a question or a cosmetic flaw, 'normal' is a fault with a workaround, 'high' stops one person from working, and 'critical' is a safety hazard or a suspected break-in.
  - Engineers first reply within three working days, one working day, four hours and one hour respectively. These are times to a reply. Do not give a time to a fix.
  - A ticket is 'open', 'escalated' or 'resolved'. Escalate an open ticket only if its reply is overdue or the fault has come back after a fix. Choose the hardware, network or security team by the symptoms.
  - Resolve a ticket only when the subscriber says that the fault is gone or withdraws the request. Silence is not agreement.
  - A resolved ticket stays closed. If the same symptoms return, open a new one that quotes the old reference, and escalate it straight away.

  ## Logins

  - Five wrong passwords in a row lock a login. You may unlock it once the subscriber is identified and confirms that the attempts were theirs. If they were not, leave it locked and open a critical ticket.
  - A login marked 'suspended' was switched off by the organisation's administrator. You can neither unlock it nor send it a reset link; refer the subscriber to that administrator.
  - Reset links go only to the recovery email or phone already on record, and expire after 30 minutes. You cannot change these contacts or send a link anywhere else.

  ## Devices

  - The basic plan covers two devices and the plus plan six. Count the subscriber's devices before enrolling another; wiped ones do not count.
  - Enrolment needs the serial number from the label or the settings screen. A new device shows as 'offline' until it first connects, and has no hardware warranty from us.
  - A diagnostic tests one part at a time: the battery, the disk, the memory or the network. The report appears on the subscriber's screen after about ten minutes. You cannot see it, so ask them to read out its last line, and copy that into the ticket.
  - A remote wipe erases everything and cannot be undone. Use it only for a device that is lost, stolen or being given away. State the model and serial number, say when the last backup was made, and get a clear go-ahead. An offline device is erased the next time it connects.
  - Mail-in repair is for devices under warranty, and needs an unresolved ticket about that device. Liquid damage and cracked screens are not covered. Repairs take about eight working days and the disk may be replaced, so advise a backup. Subscribers on the plus plan may have a loan device meanwhile.

  ## Software licences

  - Each licence has a number of seats, and each device it is activated on takes one. Check that a seat is free before activating, and that the licence and the device belong to the same subscriber.
  - When every seat is taken, ask which device should give one up. Deactivating leaves documents in place, but the program opens them read-only.
  - An expired licence cannot be activated anywhere, although its seats can still be freed. Renewals and extra seats are bought by the organisation's administrator, not through you.
  - We do not support software obtained elsewhere, and we never help to get round activation.

  ## Suspicious messages

  A subscriber who has only received a suspicious email should report it with the button in their mail program, and needs no ticket. If they typed their password into a linked page, send a reset link by text and open a critical ticket. If they opened an attachment, have them disconnect the device from the network but leave it switched on, so that engineers can examine it.

  ## Passing the conversation on

  Pass the subscriber to a human technician if files are being encrypted or held to ransom, if data must be recovered from a failed disk, or if they have lost both recovery contacts. Include the ticket number and the steps already taken. Questions about invoices also go to a person, because you cannot see them.

parameters:
  username: {type: string, description: "The name the subscriber signs in with, without any domain, like 'pnovak'."}
  subscriber_id: {type: string, description: "The subscriber's record number from the username lookup, like 'SUB-101'."}
  device_id: {type: string, description: "The asset tag of an enrolled device, like 'DEV-201'. It is not the serial number."}
  ticket_id: {type: string, description: "The reference of the support ticket, like 'TKT-401'."}
  license_id: {type: string, description: "The reference of the software licence, like 'LIC-601'. It is not the product key."}
  service: {type: string, description: "The hosted service to check.", enum: [email, vpn, backup, sign_in]}
  query: {type: string, description: "One or two words for the symptom, all of which must appear, like 'wifi'."}
  device_type: {type: string, description: "The kind of device.", enum: [laptop, desktop, tablet, router]}
  model: {type: string, description: "The maker and model as shown on the label, like 'Corvid Air 13'."}
  serial_number: {type: string, description: "The serial number from the label or the settings screen, like 'CV13-88421'."}
  check: {type: string, description: "The part of the device to test.", enum: [battery, disk, memory, network]}
  wipe_reason: {type: string, description: "Why the device must be erased.", enum: [lost, stolen, given_away]}
  symptoms: {type: string, description: "What goes wrong and what has been tried, like 'No sound, even after a restart'."}
  priority: {type: string, description: "How much the fault affects the subscriber's work.", enum: [low, normal, high, critical]}
  status: {type: string, description: "List only the tickets in this state.", enum: [open, escalated, resolved]}
  comment: {type: string, description: "New information for the engineer, like 'It also happens on battery power'."}
  team: {type: string, description: "The specialists who should take the ticket.", enum: [hardware, network, security]}
  resolution: {type: string, description: "What cured the fault, or why it was withdrawn, like 'Reinstalled the driver'."}
  channel: {type: string, description: "Which recovery contact on record receives the link.", enum: [email, sms]}
  return_address: {type: string, description: "Where to send the box and the repaired device, like '7 Mill Street, Dayton, OH 45402'."}
  loan_device: {type: boolean, description: "Whether to send a loan device as well. For the plus plan only."}

tables:
  subscribers:
    key: subscriber_id
    rows:
      - {subscriber_id: SUB-101, username: pnovak, name: Petra Novak, organisation: Harbor Dental, plan: plus, login: active}
      - {subscriber_id: SUB-102, username: jmbeki, name: Jonas Mbeki, organisation: Fenwick Books, plan: basic, login: locked}
      - {subscriber_id: SUB-103, username: alind, name: Astrid Lind, organisation: Fenwick Books, plan: basic, login: suspended}
  devices:
    key: device_id
    next_id: DEV-204
    rows:
      - {device_id: DEV-201, subscriber_id: SUB-101, device_type: laptop, model: Corvid Pro 15, serial_number: CV15-10277, status: online, under_warranty: true, last_backup: "2025-05-14"}
      - {device_id: DEV-202, subscriber_id: SUB-101, device_type: tablet, model: Slate 10, serial_number: SL10-55902, status: offline, under_warranty: false, last_backup: "2025-03-02"}
      - {device_id: DEV-203, subscriber_id: SUB-102, device_type: desktop, model: Basalt Mini, serial_number: BM02-73116, status: online, under_warranty: true, last_backup: "2025-05-13"}
  tickets:
    key: ticket_id
    next_id: TKT-403
    rows:
      - {ticket_id: TKT-401, subscriber_id: SUB-101, device_id: DEV-201, symptoms: Screen flickers, priority: normal, opened_on: "2025-05-12", status: open, comments: []}
      - {ticket_id: TKT-402, subscriber_id: SUB-102, device_id: DEV-203, symptoms: Cannot print, priority: high, opened_on: "2025-04-28", status: resolved, comments: [Cleared the queue]}
  licenses:
    key: license_id
    rows:
      - {license_id: LIC-601, subscriber_id: SUB-101, product: Quill Office, seats: 2, status: valid, device_ids: [DEV-202]}
      - {license_id: LIC-602, subscriber_id: SUB-102, product: Ledgerly, seats: 1, status: expired, device_ids: [DEV-203]}
  services:
    key: service
    rows:
      - {service: email, status: operational}
      - {service: vpn, status: outage, notice: A gateway has failed. The next update is due at noon.}
      - {service: backup, status: operational}
      - {service: sign_in, status: operational}
  articles:
    key: article_id
    rows:
      - {article_id: KB-11, title: Wifi keeps dropping, device_type: laptop, steps: [Forget the network, Restart the router, Join again]}
      - {article_id: KB-12, title: Printer jobs are stuck, device_type: desktop, steps: [Clear the print queue, Switch the printer off and on]}
      - {article_id: KB-13, title: Battery will not charge, device_type: tablet, steps: [Try another cable, Hold the power button for 20 seconds]}
  diagnostics: {key: diagnostic_id, next_id: DGN-701, rows: []}
  reset_links: {key: link_id, next_id: RST-801, rows: []}
  repairs: {key: repair_id, next_id: RMA-901, rows: []}

tools:
  find_subscriber:
    description: Look up a subscriber by username. Returns their record number, organisation and plan, and whether their login is active, locked or suspended.
    required: [username]
    effect: {action: search, table: subscribers}
  check_service_status:
    description: See whether one of the hosted services is working. During an outage the result includes the notice that engineers have published for subscribers.
    required: [service]
    effect: {action: get, table: services}
  search_knowledge_base:
    description: Search the approved troubleshooting articles and return their steps in order. If nothing is found, try again with fewer or more general words.
    required: [query]
    optional: [device_type]
    effect: {action: search, table: articles}
  list_enrolled_devices:
    description: List a subscriber's devices, with the asset tag, serial number, connection status, warranty cover and date of the last backup of each.
    required: [subscriber_id]
    optional: [device_type]
    effect: {action: search, table: devices}
  enroll_device:
    description: Bring another device under a subscriber's plan and give it an asset tag. The plan's device limit is not checked here, so count the devices first.
    required: [subscriber_id, device_type, model, serial_number]
    effect: {action: create, table: devices, sets: {status: offline, under_warranty: false}}
  start_remote_diagnostic:
    description: Start a test of one part of a device that is online. It runs in the background for about ten minutes, and the report appears on the subscriber's screen.
    required: [device_id, check]
    effect: {action: create, table: diagnostics, when: {devices: {status: [online]}}, sets: {status: running}}
  wipe_device:
    description: Erase all data on a device and restore its factory settings. This cannot be undone. A device that is offline is erased as soon as it next connects.
    required: [device_id, wipe_reason]
    effect: {action: update, table: devices, when: {devices: {status: [online, offline]}}, sets: {status: wiped}}
  open_ticket:
    description: Open a support ticket for a fault that troubleshooting did not cure. Name the device unless the fault is with the login or affects all of them.
    required: [subscriber_id, symptoms, priority]
    optional: [device_id]
    effect: {action: create, table: tickets, sets: {status: open, comments: []}}
  list_tickets:
    description: List a subscriber's support tickets with their symptoms, priority, status and comments. Use it to avoid opening a second ticket for one fault.
    required: [subscriber_id]
    optional: [status, device_id]
    effect: {action: search, table: tickets}
  comment_on_ticket:
    description: Add a comment to a ticket that is open or escalated. Both the engineer and the subscriber can read it, and it cannot be edited afterwards.
    required: [ticket_id, comment]
    effect: {action: append, table: tickets, field: comments, when: {tickets: {status: [open, escalated]}}}
  escalate_ticket:
    description: Move an open ticket to a specialist team, changing its priority too if the impact has grown. A ticket that is already escalated cannot be moved again.
    required: [ticket_id, team]
    optional: [priority]
    effect: {action: update, table: tickets, when: {tickets: {status: [open]}}, sets: {status: escalated}}
  resolve_ticket:
    description: Mark a ticket as resolved and record what cured the fault. Engineers stop work on it, so use this only on the subscriber's word.
    required: [ticket_id, resolution]
    effect: {action: update, table: tickets, when: {tickets: {status: [open, escalated]}}, sets: {status: resolved}}
  unlock_login:
    description: Unlock a login that was locked by too many wrong passwords. The password stays as it was. A login suspended by an administrator cannot be unlocked.
    required: [subscriber_id]
    effect: {action: update, table: subscribers, when: {subscribers: {login: [locked]}}, sets: {login: active}}
  send_password_reset:
    description: Send a link for choosing a new password to one of the subscriber's recovery contacts. The link works once and expires after 30 minutes.
    required: [subscriber_id, channel]
    effect: {action: create, table: reset_links, when: {subscribers: {login: [active, locked]}}, sets: {status: sent}}
  request_mail_in_repair:
    description: Send the subscriber a prepaid box for a device that is under warranty. The repair is attached to an unresolved ticket and takes about eight working days.
    required: [ticket_id, device_id, return_address, loan_device]
    effect: {action: create, table: repairs, when: {tickets: {status: [open, escalated]}, devices: {under_warranty: [true]}}, sets: {status: box_sent}}
  list_software_licenses:
    description: List a subscriber's software licences, with the product, the number of seats, the devices that occupy them and whether the licence is valid or expired.
    required: [subscriber_id]
    effect: {action: search, table: licenses}
  activate_license_seat:
    description: Activate a valid software licence on an enrolled device, which takes one of its seats. Returns the licence with every device that now uses it.
    required: [license_id, device_id]
    effect: {action: append, table: licenses, field: device_ids, when: {licenses: {status: [valid]}, devices: {status: [online, offline]}}}
  free_license_seat:
    description: Deactivate a software licence on one device so that its seat can be used on another. Documents stay on the device, but the program opens them read-only.
    required: [license_id, device_id]
    effect: {action: remove, table: licenses, field: device_ids}
