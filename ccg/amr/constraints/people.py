"""Closed lists of the English words that say whether something is a man, a woman or a group.

A first name is listed only if it is nearly always of one gender, and seldom the name of a place.
"""

from ccg.english.morphology import word_set

MALE_NOUNS = word_set(
    """man boy gentleman guy lad fellow chap father dad daddy papa son brother husband uncle nephew
    grandfather grandpa grandson stepfather stepson boyfriend groom bridegroom widower fiance king
    prince emperor duke lord baron earl knight sultan monk abbot friar pope waiter businessman
    policeman fireman postman mailman salesman fisherman spokesman congressman nobleman schoolboy
    cowboy landlord headmaster bachelor wizard mr mr. mister sir"""
)
FEMALE_NOUNS = word_set(
    """woman girl lady lass gal mother mom mum mommy mummy mama daughter sister wife aunt niece
    grandmother grandma granny granddaughter stepmother stepdaughter girlfriend bride widow fiancee
    queen princess empress duchess countess baroness nun abbess waitress actress hostess stewardess
    businesswoman policewoman saleswoman spokeswoman chairwoman congresswoman schoolgirl landlady
    headmistress mistress heroine goddess witch maid maiden housewife ballerina mrs mrs. ms ms. miss
    madam dame"""
)
PERSON_NOUNS = word_set(
    """person human adult child kid baby infant teenager parent sibling cousin spouse partner friend
    neighbor neighbour stranger guest host visitor tourist passenger citizen resident student pupil
    teacher professor tutor scientist researcher scholar doctor dr dr. nurse surgeon dentist patient
    lawyer attorney judge witness victim suspect thief criminal prisoner officer detective soldier
    captain sailor pilot driver farmer worker employee employer boss manager director chairman
    president minister senator governor mayor politician leader official secretary clerk assistant
    colleague customer client owner tenant user author writer poet journalist reporter editor artist
    painter musician singer dancer actor athlete player coach chef cook baker butcher engineer
    architect mechanic astronaut priest guard guide servant merchant hero enemy member expert
    someone somebody anyone anybody everyone everybody nobody"""
)
# Singular in form, but "they" may stand for them.
GROUP_NOUNS = word_set(
    """people police staff cattle sheep fish deer group team family couple pair crowd audience
    public class crew army band club committee council board jury court company firm bank
    government government-organization organization party union community population country nation
    school university hospital department agency media youth series species and or"""
)
MALE_NAMES = word_set(
    """aaron abdul abraham adam adrian ahmed aiden alan albert alexander alfred ali andrew andy
    anthony antonio arnold arthur barack barry ben benjamin bernard bill billy bob bobby boris brad
    brandon brian bruce caleb carl carlos charles christopher colin craig dan daniel dave david
    dennis derek diego dmitri donald douglas dylan ed eddie edgar edward elijah eric ethan eugene
    felix fernando frank fred frederick gabriel gary geoffrey george gerald giovanni gordon graham
    greg gregory hans harold harry hassan henry herbert hiroshi howard hugh hugo ian ibrahim igor
    isaac ivan jack jacob jacques jake james jason javier jeff jeffrey jeremy jerry jim jimmy joe
    joel john johnny jonathan jorge jose joseph josh joshua juan julian justin karl keith ken
    kenneth kevin kyle larry lawrence leo leonard lewis liam louis lucas luis luke marco marcus
    mario mark martin mason matt matthew max michael miguel mike mohammed muhammad nathan neil
    nicholas nick noah norman oliver omar oscar owen pablo patrick paul pedro pete peter phil philip
    pierre rahul raj ralph ray raymond richard rick rob robert roger ron ronald roy russell ryan
    samuel scott sean sebastian sergei simon stanley stephen steve steven stuart ted theodore thomas
    tim timothy todd tom tommy tony trevor victor vincent vladimir walter wayne will william
    zachary"""
)
FEMALE_NAMES = word_set(
    """abigail ada agnes aisha alice alicia alison amanda amelia amy ana angela anita ann anna anne
    annie audrey ava barbara beatrice becky bella beth betty brenda carmen carol caroline catherine
    cathy charlotte chloe christina christine cindy claire clara claudia cynthia daisy deborah
    debbie denise diana diane donna dora doris dorothy edith eleanor elena elizabeth ella ellen
    emily emma erica esther eva eve evelyn fatima fiona frances gloria grace hannah harriet heather
    helen hillary holly ingrid irene isabel isabella jane janet janice jasmine jennifer jenny
    jessica jill joan joanna josephine joyce judith judy julia julie karen kate katherine kathleen
    kathy katie laura lauren layla leah lena lily linda lisa liz louise lucy lydia maggie margaret
    maria marie marilyn martha mary maya megan melissa mia michelle molly monica nancy naomi natalie
    natasha nicole nina nora olga olivia pamela patricia paula peggy penelope priya rachel rebecca
    rita rosa rose ruby ruth sally samantha sandra sara sarah sharon shirley sophia sophie stella
    stephanie sue susan suzanne sylvia teresa theresa tina valerie vanessa vera veronica wendy
    yvonne zoe"""
)
