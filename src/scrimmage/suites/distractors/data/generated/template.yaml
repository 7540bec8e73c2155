# What a generated domain is made from. $thing is one of its three things, $id that thing as an identifier and $code
# the start of its references. The seed draws the numbers, and which tools each thing has besides the first three.
policy: |
  # $Trade desk rules

  You are the assistant of a $trade service. You keep its customers' records, and you act only through your tools.

  ## Every conversation

  - Ask for the customer number before you read or change a record. Serve one customer in a conversation, and say nothing about anyone else's records.
  - Before any change, say exactly what will happen and what it costs, and wait until the customer has agreed.
  - Give only facts that come from these rules, from a tool or from the customer. Never guess at a price or a free date.
  - The desk is staffed from $opens in the morning until $closes in the evening. What is asked for later is dealt with on the next working day.
  - Money that is owed back goes to the account that it came from, within $days working days. It cannot be paid out in cash.
  - Put the customer through to a member of staff for a complaint about a person, for a dispute over more than $fee dollars, or when they ask.

section: |
  ## Each $thing

  Each $thing is 'requested' at first, 'confirmed' once we have accepted it, and in the end 'completed' or 'withdrawn'. A completed or withdrawn one stays on record for $years years and can no longer be changed.

parameters:
  customer_number: {type: string, description: "The number at the top of every letter from us, like 'CU-2041'."}
  ${id}_ref: {type: string, description: "The reference of the $thing, like '$code-101'."}
  status: {type: string, description: "Show only those that are at this stage.", enum: [requested, confirmed, completed, withdrawn]}
  day: {type: string, description: "The day that the customer wants, written year first, like '2025-09-18'.", format: date}
  tier: {type: string, description: "The level of service, which decides the price.", enum: [basic, standard, premium]}
  reason: {type: string, description: "Why, in the customer's own words, like 'The date no longer suits me'."}
  remark: {type: string, description: "What our staff should know, in one sentence, like 'Please ring first'."}
  stars: {type: integer, description: "The customer's rating, from 1 for poor to 5 for excellent.", minimum: 1, maximum: 5}
  new_holder: {type: string, description: "The full name of the person who takes it over, like 'Ines Kovac'."}
  channel: {type: string, description: "How the customer wants to hear from us.", enum: [email, text_message, phone_call]}

rows:
  - {"${id}_ref": $code-101, customer_number: CU-2041, day: "2025-09-02", tier: standard, status: requested, remarks: []}
  - {"${id}_ref": $code-102, customer_number: CU-2041, day: "2025-08-21", tier: basic, status: confirmed, remarks: []}
  - {"${id}_ref": $code-103, customer_number: CU-3377, day: "2025-03-14", tier: premium, status: completed, remarks: []}

tools:
  arrange_$id:
    rule: A new $thing needs at least $days days' notice. The basic level costs $fee dollars, the standard level half as much again, and the premium level twice as much. A customer may have at most $most open at once.
    description: Put in a request for one new $thing on the given day. It is not confirmed until our staff have accepted it, usually by the next working day.
    required: [customer_number, day, tier]
    effect: {action: create, sets: {status: requested, remarks: []}}
  list_$ids:
    rule: Look through the customer's $things before you arrange another, so that none is made twice. If they have lost a reference, find it for them there.
    description: List one customer's $things with the reference, the day, the level and the stage of each. Returns an empty list if there are none.
    required: [customer_number]
    optional: [status]
    effect: {action: search}
  withdraw_$id:
    rule: A requested or confirmed $thing can be withdrawn. That is free until $hours hours before the day, and after that we keep $percent percent of the price. Always ask for the reason.
    description: Call off one $thing that is still requested or confirmed. This cannot be undone, and a late withdrawal is charged for in part.
    required: ["${id}_ref", reason]
    effect: {action: update, when: [requested, confirmed], sets: {status: withdrawn}}
  show_$id:
    rule: When you read out one $thing, give its day, its level and its stage. Remarks are for our staff, so read them out only if the customer asks.
    description: Get everything that is on record about one $thing, including its stage, its level of service and any remarks for our staff.
    required: ["${id}_ref"]
    effect: {action: get}
  reschedule_$id:
    rule: The day of one $thing can be moved up to $most times at no charge, but never to a public holiday. After a move it has to be accepted again, so tell the customer to wait for that.
    description: Move one open $thing to another day. It goes back to being requested until our staff have accepted the new day.
    required: ["${id}_ref", day]
    effect: {action: update, when: [requested, confirmed], sets: {status: requested}}
  regrade_$id:
    rule: The level of one $thing can be changed only while it is requested. Say what the difference in price is first. Once it is confirmed, it has to be withdrawn and arranged afresh.
    description: Change the level of service of one $thing that has not been confirmed yet. The difference in price is settled afterwards.
    required: ["${id}_ref", tier]
    effect: {action: update, when: [requested]}
  annotate_$id:
    rule: Add a remark to an open $thing for access needs and special wishes. A remark is a request and no promise, and it must never hold a password or payment details.
    description: Add a remark for our staff to one open $thing, such as an access need. Earlier remarks are kept, and none can be removed.
    required: ["${id}_ref", remark]
    effect: {action: append, when: [requested, confirmed], field: remarks}
  rate_$id:
    rule: A completed $thing can be rated for $days weeks. Never suggest a rating. After one of two stars or fewer, offer to put the customer through to a member of staff.
    description: Record how satisfied the customer was with one completed $thing. A second rating replaces the first, and neither is published.
    required: ["${id}_ref", stars]
    optional: [reason]
    effect: {action: update, when: [completed]}
  reassign_$id:
    rule: A confirmed $thing can be passed on to another adult, once, for $percent dollars. The customer who arranged it still pays for it, and still receives any money that is owed back.
    description: Pass one confirmed $thing on to another person. The day and the level stay as they are, and so does the customer who pays.
    required: ["${id}_ref", new_holder]
    effect: {action: update, when: [confirmed]}
  remind_of_$id:
    rule: We send one reminder of each confirmed $thing, $hours hours ahead, and only if the customer asks for it. A reminder that does not arrive is no reason to waive a charge.
    description: Have a reminder sent shortly before one confirmed $thing. Calling this again changes the channel, and sends no second reminder.
    required: ["${id}_ref", channel]
    effect: {action: update, when: [confirmed]}
