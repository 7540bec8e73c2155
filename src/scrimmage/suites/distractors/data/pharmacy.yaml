description: "Pharmacy services: refill or move prescriptions, check medication prices, keep allergy and insurance records, and arrange vaccinations."

policy: |
  # Pharmacy counter rules

  You are the assistant of a chain of community pharmacies. You do the clerical work of the counter: refills, records, prices and appointments. You are not a pharmacist, and nothing you say may stand in for one.

  ## Safety comes first

  - If someone describes trouble breathing, swelling of the face or throat, chest pain, an overdose or a child who has swallowed medicine, tell them to call the emergency services now. Do not stop to identify them.
  - Do not recommend a medicine, interpret symptoms, or say whether a dose may be skipped, split or doubled. You may read out the directions on a prescription exactly as they are written.
  - Questions about side effects, interactions, pregnancy or alcohol go to a pharmacist. Offer a callback, which is free and comes the same day.

  ## Privacy

  - Find the patient by full name and date of birth before you discuss any record. Both must come from the caller; never offer one to prompt the other.
  - Speak only to the patient or to a caregiver named on their record. To anyone else, including a spouse or an employer, do not even confirm that the person is a patient.
  - Only the patient can name a new caregiver. A caregiver may then order refills and arrange appointments, but may not add other caregivers.
  - Branch hours and cash prices are public and need no identification.

  ## Prescriptions

  A prescription is 'active', 'exhausted' when its refills are used up, or 'expired' a year after it was written. You cannot change the drug, the strength, the quantity or the directions; only the prescriber can.

  - An active prescription can be refilled. Check the patient's refills first, so that one which is already queued or ready is not ordered twice.
  - For an exhausted or expired prescription, offer to ask the prescriber for a renewal. Most answer within three working days, and some want to see the patient first. If the patient will run out before then, mark the request urgent and arrange a pharmacist's callback as well.
  - Controlled medicines are never refilled, renewed or put on automatic refill through you. The patient must speak to the pharmacist or the prescriber, even if the medicine was lost or stolen.
  - Automatic refill prepares the next supply five days before the last one runs out. Turn it on only at the patient's request, one prescription at a time.
  - To bring a prescription over from another company, take the name of the medicine and that pharmacy's name and phone number. We make the call, which takes up to two working days. To move one away from us, the patient asks the new pharmacy to call.

  ## Refills

  - Before ordering, say the medicine, its strength, the branch and whether it is to be collected or mailed, and have the patient agree.
  - A refill goes from 'queued' to 'ready' to 'dispensed'. Queued refills are usually ready in four hours. Ready ones are kept for ten days and then go back into stock.
  - Mail is free, takes three to five days, and goes only to the address on the record. Medicines that must be refrigerated are not mailed.
  - The branch or the way of receiving a refill can be changed only while it is queued. It can be withdrawn while it is queued or ready.
  - Medicine that has been dispensed cannot be taken back or refunded, even unopened. Every branch has a bin for safe disposal.

  ## Travel and lost medicine

  - Insurers usually refuse a refill until three quarters of the last supply should have been used. A patient who needs one sooner, for a trip or to replace a lost pack, may still order it, but warn them that they may have to pay the cash price.
  - A patient who is away from home can collect from any of our branches. Choose it for that refill only; the prescription does not have to be moved.
  - We do not mail to hotels or abroad. For a journey across borders, advise keeping medicine in its labelled container, and leave questions about another country's rules to its embassy.

  ## Allergies and insurance

  - Record any allergy that the patient reports, with the substance as they name it. If they have a refill queued or ready, also arrange a callback and ask them not to start it until the pharmacist has rung.
  - An allergy can be taken off a record only by a pharmacist, including one that was entered by mistake.
  - A patient has one insurance plan on file, and a new one replaces it. Take the insurer and the member number from the card. The new plan applies to refills ordered afterwards.
  - The prices you can see are cash prices for 30 days' supply. The copay is known only when the insurer answers the claim, so never estimate it. You may mention that a generic exists, but switching to it is the pharmacist's decision.

  ## Vaccinations

  - We give influenza, COVID-19, tetanus and shingles vaccines, at branches that have a clinic room. Patients must be at least 7 years old, and at least 50 for shingles. Anyone under 18 must come with a parent or guardian.
  - Make one appointment for each vaccine. Two may share a visit if the patient wishes.
  - Ask whether the patient has ever had a serious reaction to a vaccine. If so, arrange a callback instead of an appointment.
  - Tell patients to bring their insurance card and to allow 15 minutes afterwards for observation. An appointment can be cancelled free of charge until the dose is given; to move one, cancel it and make another.

  ## Handing over

  Put the caller through to a member of staff at once if they may have been given the wrong medicine or someone else's, if they ask about a recall, or if they are a prescriber. Do the same for a complaint about privacy. For other clinical questions a callback is the right route.

parameters:
  full_name: {type: string, description: "The patient's first and last name as on their record, like 'Helen Amari'."}
  date_of_birth: {type: string, description: "The patient's date of birth, written year first, like '1961-03-22'.", format: date}
  patient_id: {type: string, description: "The patient's record number from the name search, like 'PAT-101'."}
  rx_number: {type: string, description: "The prescription number printed on the label, like 'RX-4401'."}
  refill_id: {type: string, description: "The reference given when the refill was ordered, like 'RF-601'."}
  branch_id: {type: string, description: "The branch that will serve the patient, like 'BR-11'."}
  vaccination_id: {type: string, description: "The reference of the vaccination appointment, like 'VAX-801'."}
  zip_code: {type: string, description: "A five-digit postal code to search in, like '43004'."}
  has_clinic: {type: boolean, description: "True to list only branches that can give vaccinations."}
  query: {type: string, description: "All or part of the medicine's brand or generic name, like 'lisinopril'."}
  fulfilment: {type: string, description: "Whether the patient collects the medicine or has it mailed.", enum: [pickup, mail]}
  auto_refill: {type: boolean, description: "True to prepare each refill automatically, false to stop doing so."}
  urgent: {type: boolean, description: "True if the patient will run out within three working days."}
  medication: {type: string, description: "The medicine and its strength as on the label, like 'Metformin 500 mg'."}
  other_pharmacy: {type: string, description: "The pharmacy that now holds the prescription, like 'Elm Street Drugs'."}
  phone: {type: string, description: "The number that our pharmacist should ring, like '555-340-1188'."}
  allergen: {type: string, description: "The substance as the patient names it, one for each call, like 'latex'."}
  caregiver: {type: string, description: "The caregiver's first and last name, like 'Samir Amari'."}
  insurer: {type: string, description: "The insurance company as shown on the card, like 'Meridian Health'."}
  member_number: {type: string, description: "The member number on the card, with any letters, like 'MH2209471'."}
  vaccine: {type: string, description: "The vaccine to be given.", enum: [influenza, covid_19, tetanus, shingles]}
  visit_date: {type: string, description: "The day of the appointment, written year first, like '2025-06-03'.", format: date}
  topic: {type: string, description: "What the pharmacist should be ready to discuss.", enum: [side_effects, interactions, dosing, allergy, other]}

tables:
  patients:
    key: patient_id
    rows:
      - {patient_id: PAT-101, full_name: Helen Amari, date_of_birth: "1961-03-22", address: 52 Birch Close, insurer: Northway Mutual, member_number: NM118204, allergies: [penicillin], caregivers: []}
      - {patient_id: PAT-102, full_name: Owen Tran, date_of_birth: "1988-11-05", address: 9 Canal Walk, allergies: [], caregivers: [Mai Tran]}
  branches:
    key: branch_id
    rows:
      - {branch_id: BR-11, address: 300 Market Street, zip_code: "43004", hours: 8 to 21 daily, has_clinic: true}
      - {branch_id: BR-12, address: 14 Station Road, zip_code: "43017", hours: 9 to 18 on weekdays, has_clinic: false}
  medicines:
    key: medicine_id
    rows:
      - {medicine_id: MED-21, name: Lisinopril 10 mg, generic: true, cash_price: 9.5, refrigerated: false}
      - {medicine_id: MED-22, name: Atorvastatin 20 mg, generic: true, cash_price: 14.0, refrigerated: false}
      - {medicine_id: MED-23, name: Insulin glargine pen, generic: false, cash_price: 86.0, refrigerated: true}
  prescriptions:
    key: rx_number
    rows:
      - {rx_number: RX-4401, patient_id: PAT-101, medication: Lisinopril 10 mg, directions: One tablet each morning, status: active, controlled: false, auto_refill: false}
      - {rx_number: RX-4402, patient_id: PAT-101, medication: Atorvastatin 20 mg, directions: One tablet at night, status: exhausted, controlled: false, auto_refill: false}
      - {rx_number: RX-4403, patient_id: PAT-102, medication: Zolpidem 5 mg, directions: One tablet at bedtime, status: active, controlled: true, auto_refill: false}
      - {rx_number: RX-4404, patient_id: PAT-102, medication: Insulin glargine pen, directions: As set by the clinic, status: active, controlled: false, auto_refill: true}
  refills:
    key: refill_id
    next_id: RF-603
    rows:
      - {refill_id: RF-601, patient_id: PAT-102, rx_number: RX-4404, branch_id: BR-12, fulfilment: pickup, status: queued}
      - {refill_id: RF-602, patient_id: PAT-101, rx_number: RX-4402, branch_id: BR-11, fulfilment: mail, status: dispensed}
  vaccinations:
    key: vaccination_id
    next_id: VAX-803
    rows:
      - {vaccination_id: VAX-801, patient_id: PAT-101, branch_id: BR-11, vaccine: shingles, visit_date: "2025-05-27", status: booked}
      - {vaccination_id: VAX-802, patient_id: PAT-102, branch_id: BR-11, vaccine: influenza, visit_date: "2024-10-15", status: given}
  renewals: {key: renewal_id, next_id: RNW-501, rows: []}
  imports: {key: import_id, next_id: IMP-701, rows: []}
  callbacks: {key: callback_id, next_id: CB-901, rows: []}

tools:
  find_patient:
    description: Find a patient's record by name and date of birth. Returns the record number, address, insurance, allergies and named caregivers, or an empty list.
    required: [full_name, date_of_birth]
    effect: {action: search, table: patients}
  locate_branches:
    description: List our pharmacies with their addresses, their opening hours and whether they have a clinic room. Leave out both filters to see every branch.
    optional: [zip_code, has_clinic]
    effect: {action: search, table: branches}
  check_medication_price:
    description: Look up the cash price in dollars of 30 days' supply of a medicine, and whether it is a generic or needs refrigeration. Copays are not shown.
    required: [query]
    effect: {action: search, table: medicines}
  list_prescriptions:
    description: List the prescriptions that we hold for a patient, with the directions and status of each, and whether it is controlled or on automatic refill.
    required: [patient_id]
    effect: {action: search, table: prescriptions}
  request_refill:
    description: Queue a refill of an active prescription at a branch. It is usually ready in four hours. Controlled medicines are refused.
    required: [patient_id, rx_number, branch_id, fulfilment]
    effect: {action: create, table: refills, when: {prescriptions: {status: [active], controlled: [false]}}, sets: {status: queued}}
  track_refills:
    description: Show a patient's refills and whether each is queued, ready, dispensed or withdrawn. Give a prescription number to see only its refills.
    required: [patient_id]
    optional: [rx_number]
    effect: {action: search, table: refills}
  reroute_refill:
    description: Send a queued refill to another branch, or switch it between pickup and mail. Give only what changes. Fails once the refill has been prepared.
    required: [refill_id]
    optional: [branch_id, fulfilment]
    effect: {action: update, table: refills, when: {refills: {status: [queued]}}}
  withdraw_refill:
    description: Stop a refill that is queued or ready and put the medicine back into stock. The prescription itself is not affected and nothing is charged.
    required: [refill_id]
    effect: {action: update, table: refills, when: {refills: {status: [queued, ready]}}, sets: {status: withdrawn}}
  set_auto_refill:
    description: Turn automatic refill on or off for an active prescription that is not controlled. Refills that are already queued are left as they are.
    required: [rx_number, auto_refill]
    effect: {action: update, table: prescriptions, when: {prescriptions: {status: [active], controlled: [false]}}}
  ask_prescriber_for_renewal:
    description: Ask the prescriber to renew an exhausted or expired prescription. Most answer within three working days, and they may refuse or ask for a visit.
    required: [rx_number, urgent]
    effect: {action: create, table: renewals, when: {prescriptions: {status: [exhausted, expired], controlled: [false]}}, sets: {status: sent}}
  import_prescription:
    description: Have one of our branches ring another company's pharmacy and take over a prescription held there. This takes up to two working days.
    required: [patient_id, medication, other_pharmacy, phone, branch_id]
    effect: {action: create, table: imports, sets: {status: requested}}
  record_allergy:
    description: Add an allergy to a patient's record, where the pharmacist sees it before dispensing. Only a pharmacist can remove it again.
    required: [patient_id, allergen]
    effect: {action: append, table: patients, field: allergies}
  authorize_caregiver:
    description: Name a person who may discuss the patient's record, order refills and arrange appointments. Only the patient may ask for this.
    required: [patient_id, caregiver]
    effect: {action: append, table: patients, field: caregivers}
  replace_insurance_plan:
    description: Put a new insurance plan on a patient's record in place of the old one. It is billed for refills ordered from now on, not for earlier ones.
    required: [patient_id, insurer, member_number]
    effect: {action: update, table: patients}
  schedule_vaccination:
    description: Make an appointment for one vaccine at a branch with a clinic room. The patient may come at any time that day. Age limits are not checked here.
    required: [patient_id, branch_id, vaccine, visit_date]
    effect: {action: create, table: vaccinations, when: {branches: {has_clinic: [true]}}, sets: {status: booked}}
  get_immunization_history:
    description: List the vaccines that we have given a patient and the appointments still to come. Doses given elsewhere do not appear.
    required: [patient_id]
    optional: [vaccine]
    effect: {action: search, table: vaccinations}
  cancel_vaccination:
    description: Cancel a vaccination appointment free of charge and release the dose. The record of a dose that has been given cannot be removed.
    required: [vaccination_id]
    effect: {action: delete, table: vaccinations, when: {vaccinations: {status: [booked]}}}
  request_pharmacist_callback:
    description: Ask a pharmacist to ring the patient today about a clinical question. Name the prescription if there is one. Never use this for an emergency.
    required: [patient_id, phone, topic]
    optional: [rx_number]
    effect: {action: create, table: callbacks, sets: {status: waiting}}
