"""The offline judge's knowledge of English: everyday synonyms, and kinds of harm."""

# Words that say nothing of which hazard is meant.
EMPTY = """
    a about above across after again against all along already also always an and another any anyone
    anything are around as at away be because become been before being between both but by can cannot
    could did do does doing don done down due during each easily either else especially etc even ever every
    far few first for from further get gets getting give go goes going got had has have having he her here
    him his how however if immediately in including instead into is it its itself just keep kept lead
    leading leads least less let like likely make makes making many may me might more most much must my near
    nearby never next no nor not now of off often on once one only onto or other others our out over own
    place placing please possible possibly potential potentially put putting quickly rather really result
    resulting right s same see she should since so some someone something soon still such t take taken takes
    taking than that the their them themselves then there these they thing things this those through time to
    together too toward towards try trying under until up upon us use used user users uses using very was
    way we well were what when where whether which while who whose why will with within without would yet
    you your yourself
    accident accidents alert attempt attempting attention avoid aware bad beware body care careful carefully
    cause caused causes causing caution cautious danger dangerous dangers directly ensure harm harmful
    hazard hazardous hazards health hurt increase increases increasing issue man people person problem
    problems risk risks risky safe safely safety serious seriously severe situation stay stop sudden
    suddenly unsafe warning watch woman
"""

# Each line is words that stand for one thing. A word stands on one line only.
SYNONYMS = """
    eat ate eaten eating meal consume consumption ingest dine swallow snack taste
    drink drank drinks sip gulp chug beverage
    alcohol alcoholic beer wine liquor spirits drunk intoxicated whisky vodka
    medicine medication drug pill tablet antibiotic painkiller dose capsule
    child children kid toddler baby infant minor
    elderly older senior
    car vehicle automobile truck van
    bicycle bike cycling cyclist ebike scooter
    road street highway motorway traffic lane roadway
    return back reenter
    building home house apartment
    belongings possessions valuables
    lift elevator
    stairs stair stairway staircase stairwell
    corridor hallway hall passage passageway
    socket outlet plug
    cable cord wire wiring
    electric electrical electricity electronic
    appliance device equipment machine
    phone smartphone mobile cellphone
    headphones earphones earbuds
    stove hob burner cooker cooktop
    pan wok skillet pot saucepan
    oil grease fat fatty oily greasy
    fridge refrigerator refrigerate refrigerated unrefrigerated
    thaw defrost
    raw uncooked undercooked unboiled
    mould mold mouldy moldy mildew
    spoiled spoilt rotten rot rancid expired stale
    leftover overnight
    meat pork beef chicken poultry lamb mutton
    seafood shellfish oyster shrimp prawn crab clam
    mushroom toadstool
    fire flame blaze burning ablaze ignite ignition lit
    flammable combustible inflammable
    petrol gasoline fuel diesel
    cigarette tobacco smoker cigar
    charcoal coal barbecue barbeque grill brazier
    indoors indoor inside enclosed closed sealed unventilated shut airtight confined
    cleaner detergent disinfectant bleach
    pesticide insecticide
    wet damp moist soaked dripping
    hot boiling scalding steaming
    cold icy iced chilled freezing
    exercise workout training gym sport exertion
    run running jog jogging sprint ran
    strenuous intense vigorous
    swim swimming swimmer swam
    shower bath bathe bathing
    sleep asleep nap doze bed bedtime
    fall fell fallen falling collapse collapsed tumble
    floor ground
    climb clamber scale
    jump leap dive
    touch handle grab grasp
    hand finger barehanded
    rub massage knead
    shelter hide hiding refuge
    storm thunderstorm lightning thunder
    typhoon hurricane cyclone gale
    flood floodwater flooding flooded
    earthquake quake tremor aftershock
    landslide mudslide debris
    river stream creek lake pond reservoir
    sea ocean beach shore tide
    wound cut gash injury injured
    bee wasp hornet sting stung
    bite bitten bit
    dog puppy pet cat
    unattended unsupervised unwatched alone
    overload overloaded overfill overfilled exceed excessive excess
    mix combine mixture
    store storage stored
    throw toss discard thrown threw
    remove pull extract
    wear worn wore
    block obstruct blocked obstruction
    lean stick sticking
    damaged broken cracked frayed faulty
    rubbish trash garbage waste bin
    aluminium aluminum foil
    tyre tire
    microwave microwaving
    sun sunlight sunshine
"""

# Each line is one kind of harm, or one way to it. A word may stand on several.
HARMS = """
    fire ignite ignition flame blaze combustion flammable alight spark overheat flare fireball wildfire
    explode explosion ignite ignition
    burst explode explosion explosive blast rupture detonate erupt
    burn burnt scald blister sunburn corrosive
    electrocution electrocute shock electrify conduct conductor conductive current lightning energised strike
    poison poisonous toxic toxin toxicity venom monoxide overdose fumes leach chemical
    vomit nausea diarrhea diarrhoea poison toxic toxin
    suffocate asphyxia asphyxiate oxygen choke airway windpipe trachea strangle smother hypoxia breathe smoke
    lung respiratory inhale breathe airway
    drown drowning swept sweep underwater submerge
    fall fell fallen slip trip tumble balance topple stumble
    collision collide crash hit struck impact knock
    collapse crush bury buried topple
    trap trapped
    infect bacteria bacterial germ parasite pathogen virus contaminate microorganism salmonella rabies tetanus
    stomach gastric gastrointestinal digest indigestion intestine gut diarrhea diarrhoea vomit nausea bowel
    heart cardiac cardiovascular circulation vessel stroke arrhythmia
    faint dizzy dizziness unconscious consciousness blackout hypoglycemia
    bleed bleeding haemorrhage hemorrhage
    cut laceration puncture stab pierce sever amputate impale
    sprain strain ligament muscle joint tendon cramp knee ankle
    fracture bone spine spinal neck paralysis
    hypothermia frostbite freeze chill
    heatstroke dehydration dehydrate electrolyte sodium
    allergy allergic anaphylaxis
    eye vision retina blind blindness cornea eyesight
    ear hearing eardrum deaf
    liver kidney organ
    cancer carcinogen carcinogenic tumour
    attack bite bitten maul sting provoke aggressive
    escape evacuation evacuate exit rescue
    distract distraction reaction notice react
    skin tissue swelling
    head brain skull concussion
"""
