description: "Home renovation services: request estimates, schedule or change installation projects, rent equipment, and claim on workmanship warranties."

policy: |
  # Home improvement desk

  You work for a company that renovates homes with its own licensed crews and rents out equipment from its yard. Homeowners come to you to get work priced, to arrange it, and to have faults put right afterwards.

  ## Before you start

  - Ask for the phone number on the homeowner's file and look it up. Have the caller state the street address of the property, and go on only if it matches.
  - Tenants, neighbours and estate agents may hear about our services and rental rates, but nothing about a particular property.
  - Anything that commits the homeowner to a cost or a date needs their agreement first. Read back the work, the day and the price, then wait for an answer.
  - Give no structural, electrical or plumbing instructions. If someone smells gas, sees sparks or has a sagging ceiling, tell them to leave the building and call the emergency services before anything else.

  ## Estimates

  - We cover five trades: flooring, roofing, painting, plumbing and electrical. One estimate covers one trade, so a bathroom that needs both pipes and tiles takes two.
  - An estimate is free. It starts as 'requested', becomes 'quoted' once a surveyor has priced it, and ends as 'accepted' or 'declined'.
  - Record the scope in the homeowner's own words, with the rooms involved. Add the area in square feet if they know it; do not work it out for them from a guess.
  - Only the surveyor sets a price. Never suggest a likely figure, match a competitor or offer a discount.
  - A quoted estimate may be accepted or declined. Acceptance requires a payment plan: 'upfront' takes the whole sum now, 'milestones' takes a third each at acceptance, start and sign-off, and 'financing' spreads it over 24 months and is only for quotes of $3,000 or more.
  - A declined estimate cannot be revived. If the homeowner thinks again, request a new one and warn them that the price may differ.

  ## Projects

  - A project is the work on an accepted estimate. Check the homeowner's projects before scheduling, because an estimate must never have two live ones.
  - Choose a contractor of the same trade as the estimate who is taking new work. If several qualify, give their names and ratings and let the homeowner pick.
  - Crews work Monday to Friday and arrive either in the morning (8 to 10) or in the afternoon (12 to 2). Roofing always starts in the morning. An adult must be at home to let the crew in on the first day.
  - A project is 'scheduled', 'underway', 'finished' or 'called_off'. It can be moved or called off only while it is scheduled. Moving is free; calling off costs 10% of the quote, for materials already cut, unless the reason is a refused permit.
  - Access notes tell the crew about parking, pets, gates and the like. They can be added until the work is finished. Never put an alarm code or the hiding place of a key in one.
  - Extra work on a project that is underway takes a change order. The site manager prices it, and nothing extra is built until the homeowner has signed for it on site. Work in another trade needs its own estimate instead.

  ## Permits

  - Roofing, plumbing and electrical projects need a permit from the city. Flooring and painting do not, unless the building is listed as historic.
  - Apply right after scheduling, once per project. The city usually takes ten working days, so advise a start date at least that far away.
  - The fee is part of the quote. We cannot speed up the city's decision, and crews do not begin without it.

  ## Older houses

  Ask when the house was built before requesting a painting or flooring estimate. If it was before 1980, say so in the scope, so that the surveyor tests for lead paint and asbestos. We do not remove either. The homeowner must have a specialist clear them before our crew can start.

  ## Equipment rental

  - Equipment is rented by the day, for 1 to 14 days, and is collected from and brought back to our yard. We do not deliver it.
  - Quote the daily rate times the number of days, and the refundable deposit. The optional damage waiver adds 15% to the rental charge and covers accidents, but not theft or loss.
  - Machines marked as trade only, such as excavators, are not rented to homeowners, whatever experience they have.
  - A rental is 'reserved', 'out' or 'returned'. Its length can be changed until it is returned, as long as the total stays within 14 days. Each late day is charged at one and a half times the daily rate.
  - A reservation can be released at no cost before collection. After collection, the first day is owed even if the machine was never switched on.

  ## Workmanship warranty

  - Our work is guaranteed for two years from the day a project is finished, and roofing for ten. The warranty covers faults in installation. It does not cover wear, storm damage, or anything altered since by somebody else.
  - Claims can be filed on finished projects only. A complaint about work that is still underway belongs with the site manager, so put it in an access note asking for a call.
  - Mark a claim urgent only if water is getting in, or the home is without power or running water. Urgent claims are inspected within a day and the rest within a week.
  - Do not say whether a claim will succeed, and do not promise money back. The inspector decides, and the usual remedy is a repair.

  ## When to bring in a person

  Hand over to a human colleague for injuries on site, damage to a neighbour's property, disputed invoices, insurance adjusters and threats of legal action. Summarise what you have learned so that the homeowner need not repeat it. A request that these rules simply forbid is no reason to hand over: explain the rule and offer what is possible.

parameters:
  phone: {type: string, description: "The phone number on the homeowner's file, with its area code, like '555-201-4410'."}
  homeowner_id: {type: string, description: "The homeowner's file number, as returned by the phone lookup, like 'HO-101'."}
  estimate_id: {type: string, description: "The number printed at the top of the estimate, like 'EST-301'."}
  project_id: {type: string, description: "The number of the installation project, like 'PRJ-501'. It is not the estimate's number."}
  contractor_id: {type: string, description: "The contractor whose crew will do the work, like 'CON-11'."}
  equipment_id: {type: string, description: "The yard's catalogue number for the machine, like 'EQ-21'."}
  rental_id: {type: string, description: "The number on the rental agreement, like 'RNT-701'."}
  trade: {type: string, description: "The kind of work involved.", enum: [flooring, roofing, painting, plumbing, electrical]}
  scope: {type: string, description: "The work wanted and the rooms involved, like 'Lay oak boards in the hallway'."}
  area_sq_ft: {type: integer, description: "The area to be worked on in square feet, if the homeowner knows it.", minimum: 1}
  payment_plan: {type: string, description: "How the homeowner will pay the quoted price.", enum: [upfront, milestones, financing]}
  reason: {type: string, description: "Why the homeowner is not going ahead.", enum: [price, timing, permit_refused, other]}
  taking_work: {type: boolean, description: "True to list only contractors who have room for a new project."}
  start_date: {type: string, description: "The first day, written year first, like '2025-06-16'.", format: date}
  arrival: {type: string, description: "When the crew arrives on the first day.", enum: [morning, afternoon]}
  note: {type: string, description: "One short instruction for the crew, like 'Keep the side gate shut for the dog'."}
  historic: {type: boolean, description: "Whether the city lists the building as historic, which adds a heritage review."}
  query: {type: string, description: "Words from the machine's name or its use, like 'sander'."}
  days: {type: integer, description: "The total length of the rental in days, counted from collection.", minimum: 1, maximum: 14}
  damage_waiver: {type: boolean, description: "Whether the homeowner takes the waiver, at 15% of the rental charge."}
  defect: {type: string, description: "What is wrong and where, like 'Boards lifting by the kitchen door'."}
  urgent: {type: boolean, description: "True only if water is getting in, or the home has no power or running water."}

tables:
  homeowners:
    key: homeowner_id
    rows:
      - {homeowner_id: HO-101, name: Marta Okafor, phone: 555-201-4410, address: 18 Alder Row}
      - {homeowner_id: HO-102, name: Dennis Vale, phone: 555-201-7732, address: 240 Quarry Lane}
  contractors:
    key: contractor_id
    rows:
      - {contractor_id: CON-11, name: Ines Brandt, trade: flooring, rating: 4.8, taking_work: true}
      - {contractor_id: CON-12, name: Tom Achebe, trade: roofing, rating: 4.6, taking_work: true}
      - {contractor_id: CON-13, name: Lena Sorel, trade: painting, rating: 4.9, taking_work: false}
      - {contractor_id: CON-14, name: Raj Whitlock, trade: plumbing, rating: 4.5, taking_work: true}
      - {contractor_id: CON-15, name: Ada Ferro, trade: electrical, rating: 4.7, taking_work: true}
  estimates:
    key: estimate_id
    next_id: EST-306
    rows:
      - {estimate_id: EST-301, homeowner_id: HO-101, trade: electrical, scope: New fuse board, price: 3200, status: quoted}
      - {estimate_id: EST-302, homeowner_id: HO-101, trade: flooring, scope: Tile the porch, price: 1450, status: accepted}
      - {estimate_id: EST-303, homeowner_id: HO-101, trade: roofing, scope: Reslate the garage, price: 6900, status: accepted}
      - {estimate_id: EST-304, homeowner_id: HO-102, trade: painting, scope: Paint the stairs, price: 980, status: accepted}
      - {estimate_id: EST-305, homeowner_id: HO-102, trade: flooring, scope: Kitchen boards, price: 2700, status: accepted}
  projects:
    key: project_id
    next_id: PRJ-504
    rows:
      - {project_id: PRJ-501, homeowner_id: HO-101, estimate_id: EST-303, contractor_id: CON-12, start_date: "2025-06-09", arrival: morning, status: scheduled, access_notes: []}
      - {project_id: PRJ-502, homeowner_id: HO-102, estimate_id: EST-304, contractor_id: CON-13, start_date: "2025-05-12", arrival: afternoon, status: underway, access_notes: [Park on the street]}
      - {project_id: PRJ-503, homeowner_id: HO-102, estimate_id: EST-305, contractor_id: CON-11, start_date: "2024-10-07", finished_on: "2024-10-11", status: finished, access_notes: []}
  equipment:
    key: equipment_id
    rows:
      - {equipment_id: EQ-21, name: Drum floor sander, daily_rate: 58, deposit: 150, trade_only: false}
      - {equipment_id: EQ-22, name: Wet tile saw, daily_rate: 44, deposit: 100, trade_only: false}
      - {equipment_id: EQ-23, name: Mini excavator, daily_rate: 260, deposit: 900, trade_only: true}
  rentals:
    key: rental_id
    next_id: RNT-703
    rows:
      - {rental_id: RNT-701, homeowner_id: HO-101, equipment_id: EQ-21, start_date: "2025-05-24", days: 2, damage_waiver: true, status: reserved}
      - {rental_id: RNT-702, homeowner_id: HO-102, equipment_id: EQ-22, start_date: "2025-05-13", days: 5, damage_waiver: false, status: out}
  change_orders: {key: change_order_id, next_id: CHG-801, rows: []}
  permits: {key: permit_id, next_id: PMT-601, rows: []}
  claims: {key: claim_id, next_id: WCL-901, rows: []}

tools:
  look_up_homeowner:
    description: Find a homeowner's file by phone number. Returns the file number, the name and the address of the property, or an empty list if the number is not on file.
    required: [phone]
    effect: {action: search, table: homeowners}
  request_estimate:
    description: Ask a surveyor to visit the property and price a job in one trade. The visit is free, and the estimate has no price until the surveyor has been.
    required: [homeowner_id, trade, scope]
    optional: [area_sq_ft]
    effect: {action: create, table: estimates, sets: {status: requested}}
  list_estimates:
    description: List a homeowner's estimates, each with its scope, its status and, once a surveyor has quoted it, its price in dollars.
    required: [homeowner_id]
    optional: [trade]
    effect: {action: search, table: estimates}
  accept_estimate:
    description: Accept a quoted estimate at the surveyor's price and record how it will be paid. This does not book a crew; the project is scheduled separately.
    required: [estimate_id, payment_plan]
    effect: {action: update, table: estimates, when: {estimates: {status: [quoted]}}, sets: {status: accepted}}
  decline_estimate:
    description: Turn down a quoted estimate. Nothing is charged, but the quote is gone for good and the same job would have to be surveyed again.
    required: [estimate_id, reason]
    effect: {action: update, table: estimates, when: {estimates: {status: [quoted]}}, sets: {status: declined}}
  search_contractors:
    description: List the licensed contractors in a trade, with their rating out of five and whether they are taking new work.
    required: [trade]
    optional: [taking_work]
    effect: {action: search, table: contractors}
  schedule_installation:
    description: Turn an accepted estimate into a project by booking a contractor's crew for a weekday. Returns the new project, whose number is needed for any permit.
    required: [homeowner_id, estimate_id, contractor_id, start_date, arrival]
    effect: {action: create, table: projects, when: {estimates: {status: [accepted]}, contractors: {taking_work: [true]}}, sets: {status: scheduled, access_notes: []}}
  list_projects:
    description: List a homeowner's past and present projects, with the contractor, the dates, the status and the access notes of each.
    required: [homeowner_id]
    effect: {action: search, table: projects}
  move_installation:
    description: Give a scheduled project a new start date, and a new arrival time if wanted. The contractor and the price stay the same. Fails once the work has begun.
    required: [project_id, start_date]
    optional: [arrival]
    effect: {action: update, table: projects, when: {projects: {status: [scheduled]}}}
  call_off_project:
    description: Call off a project that has not begun and free its crew. The homeowner owes 10% of the quote unless the city refused the permit.
    required: [project_id, reason]
    effect: {action: update, table: projects, when: {projects: {status: [scheduled]}}, sets: {status: called_off}}
  add_access_note:
    description: Leave a note that the crew reads before each day on site. Earlier notes are kept. Works on projects that are scheduled or underway.
    required: [project_id, note]
    effect: {action: append, table: projects, field: access_notes, when: {projects: {status: [scheduled, underway]}}}
  submit_change_order:
    description: Ask for extra work in the same trade on a project that is underway. The site manager prices it and collects the homeowner's signature on site.
    required: [project_id, scope]
    optional: [area_sq_ft]
    effect: {action: create, table: change_orders, when: {projects: {status: [underway]}}, sets: {status: awaiting_price}}
  apply_for_permit:
    description: Send the city a building permit application for a scheduled project. A decision usually takes ten working days, and the fee is already in the quote.
    required: [project_id, historic]
    effect: {action: create, table: permits, when: {projects: {status: [scheduled]}}, sets: {status: submitted}}
  search_rental_equipment:
    description: Search the yard's machines. Returns each one's daily rate and deposit in dollars, and whether it is for the trade only. Leave out the query to see them all.
    optional: [query]
    effect: {action: search, table: equipment}
  reserve_equipment:
    description: Hold a machine for a homeowner to collect from the yard. The charge and the deposit are taken at collection. Trade-only machines are refused.
    required: [homeowner_id, equipment_id, start_date, days, damage_waiver]
    effect: {action: create, table: rentals, when: {equipment: {trade_only: [false]}}, sets: {status: reserved}}
  change_rental_length:
    description: Lengthen or shorten a rental that is reserved or out. Give the new total number of days, not the number to add.
    required: [rental_id, days]
    effect: {action: update, table: rentals, when: {rentals: {status: [reserved, out]}}}
  release_equipment_hold:
    description: Drop a reservation for a machine that has not been collected yet. It costs nothing, and the rental agreement is deleted.
    required: [rental_id]
    effect: {action: delete, table: rentals, when: {rentals: {status: [reserved]}}}
  file_workmanship_claim:
    description: Report a fault in a finished project under the workmanship warranty. An inspector visits within a week, or within a day if the claim is urgent.
    required: [project_id, defect, urgent]
    effect: {action: create, table: claims, when: {projects: {status: [finished]}}, sets: {status: awaiting_inspection}}
