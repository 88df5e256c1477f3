"""Random sentences from small grammars: each `{a|b}` group is replaced by one alternative."""

import re
from random import Random

_GROUP = re.compile(r"\{([^{}]*)\}")

_NAME = "{Anna|Victor|Julia|Omar|Keiko|Frank|Lily|Quentin|Dr. Walsh|Mr. Ibarra|Zoe|Uncle Bill}"
_NOUN = (
    "{keys|letter|jacket|engine|window|ticket|money|bridge|camera|dog|map|piano|report|boxes"
    "|lamp|recipe|ladder|photos|van|medicine|signal|quilt}"
)
_TIME = "{today|tonight|on Monday|at 7:45|last week|in 1998|by noon|again|in 20 minutes|yet}"
_PLACE = "{station|kitchen|harbour|office|roof|library|airport|cellar|market|hotel|3rd floor}"
_VERB = "{find|bring|sell|fix|check|hide|forget|move|borrow|paint|explain|open}"
_ENGLISH = [
    f"{{Did you|Can we|Will they|Why would I}} {_VERB} {{the|my|your|her}} {_NOUN}?",
    f"{_NAME} {{lost|took|found|wanted|dropped}} {{the|his|our}} {_NOUN}{{.|!}}",
    f"{{I'll|We must|You can't|Don't|Let's}} {_VERB} {{it|them|that}} {_TIME}.",
    f"{{Meet me|It happened|She's waiting|He works}} {{at|near}} the {_PLACE}.",
    f"{{Well|Listen|Sorry|Look|Thanks|Good night}}, {_NAME}{{.|!}}",
    "{That's|It costs|We need|I owe you} {12|350|48|1,000|75} {dollars|euros|more}.",
    f"{{Where's|What about|Who has|Is this}} the {_NOUN}?",
    f"{{and then|but if|because|so that}} {{we|you|they}} {_VERB} the {_NOUN}{{,|.|}}",
    "{Yes|No|Okay|Wait|Really|Why not|Of course|Me too|Hello|Right|Go on|Never}{.|?|!}",
]
_WESTERN = [
    "{Je crois|Il paraît|On dit} que {c'est fermé|tu as raison|le café est prêt|ça ira}.",
    "{Où est|Voilà|J'ai oublié} {la clé|ton frère|le théâtre|notre hôtel|la fenêtre}.",
    "{Wir müssen|Ich möchte|Sie können} {morgen|später|heute} {zurück|früh los|üben}.",
    "{Die Tür|Die Straße|Das Büro|Der Käse} ist {schön|zu groß|grün|dort drüben}{.|!}",
    "{Mañana|Después|Aquí|También} {llegará|está|cantó} {tu tía|el niño|María|el avión}.",
    "{Não sei|Você viu|Ela contou} {onde fica|como está} {a estação|o avô|o irmão}.",
]
_CHINESE = [
    "{我们|他们|你|老师|妈妈|小王}{明天|已经|马上|还没|终于}{回到|离开|找到|经过}"
    "{学校|车站|那家商店|北京|医院|办公室}",
    "{这个|那个|你的|昨天的}{问题|计划|故事|办法|消息}{非常重要|有点奇怪|太复杂了|并不简单}",
    "{为什么|什么时候|怎么才能}{告诉|相信|帮助|联系}{大家|孩子们|你的朋友|警察}",
    "{请把|别把|快把}{钥匙|电脑|雨伞|这封信|那3本书}{放在桌上|带回家|交给我|忘在车里}",
    "{謝謝|對不起|沒關係|真的嗎|好的|當然|等一下|小心}",
]
_JAPANESE = [
    "{今日|明日|週末|来年|今夜}は{学校|病院|東京|会社|公園}{に行きます|で待っている|へ戻ろう}",
    "{この|あの|君の}{写真|手紙|カメラ|問題|ケーキ}は{とても大切だ|誰のですか|もう古い}",
    "{どうして|いつから|本当に}{知っていたの|黙っているんだ|ここにいるの|走れるのか}",
    "{先生|母|友達|彼女}と{映画を見た|電車に乗った|コーヒーを飲んだ|約束をした}",
    "{ありがとう|すみません|大丈夫|分かった|ちょっと待って|おはよう}",
]
#: The grammars of each script. The default models have no recognizer for the last six.
GRAMMARS = {
    "latin": 2 * _ENGLISH + _WESTERN,
    "chinese": _CHINESE,
    "japanese": _JAPANESE,
    "cyrillic": [
        "{Мы|Они|Дети|Соседи} {уже|скоро|опять} {уехали|вернутся|ждут нас|были дома}{.|?}",
        "{Где|Вот|Это} {твой|наш|новый} {билет|поезд|адрес|чемодан|номер}{.|?}",
    ],
    "vietnamese": [
        "{Chúng tôi|Anh ấy|Mẹ tôi|Họ} {sẽ đến|đã về|vẫn ở} {trường học|bệnh viện|Hà Nội}.",
        "{Cảm ơn|Xin lỗi|Tạm biệt} {bạn|chị|mọi người} {rất nhiều|nhé|lần nữa}.",
    ],
    "greek": ["{Αύριο|Σήμερα|Τώρα} {θα πάμε|φεύγουμε|γυρίζω} {στο σπίτι|για δουλειά|μαζί}."],
    "korean": ["{우리는|그녀는|친구가} {내일|벌써|다시} {학교에 간다|집에 왔어요|전화했어}"],
    "thai": ["{พรุ่งนี้|วันนี้|ตอนเย็น}{เราจะไป|เขากลับ|ฉันอยู่ที่}{โรงเรียน|ตลาด|บ้าน}"],
    "arabic": ["{سوف نذهب|رجع أخي|وصل القطار} إلى {المدينة|البيت|المحطة} {اليوم|صباحا|الآن}"],
}
SIGNS = [
    "{North|Market|Station|Bridge|Castle|Mill|Queen} {Road|Street|Lane|Square}",
    "{PHARMACY|BAKERY|EXIT|OPEN|HOTEL|PARKING|Library|Museum|Florist|Tickets|DANGER|Café}",
    "{Gate|Platform|Room|Route|Exit} {4|12|27|305|66|9B}",
    "{Fresh|Daily|Used|Local} {Coffee|Books|Fish|Bread|Bikes}",
]


def expand_template(rng: Random, template: str) -> str:
    return _GROUP.sub(lambda group: rng.choice(group[1].split("|")), template)


def sample_sentence(rng: Random, script: str) -> str:
    return expand_template(rng, rng.choice(GRAMMARS[script]))


def sample_similar_sentence(rng: Random, sentence: str) -> str:
    """Return `sentence` with another digit, or with one other Han character."""
    indices = [i for i, character in enumerate(sentence) if character.isdigit()]
    alphabet = "123456789"
    if not indices:
        indices = [i for i, character in enumerate(sentence) if "一" <= character <= "鿿"]
        alphabet = "去来找等想看走再先新大小"
    index = rng.choice(indices)
    replacement = rng.choice(alphabet.replace(sentence[index], ""))
    return sentence[:index] + replacement + sentence[index + 1 :]


def sample_plate(rng: Random) -> str:
    letters = rng.choices("ABCDEFGHJKLMNPRSTUVWXY", k=5)
    return "{}{}{number} {}{}{}".format(*letters, number=rng.randint(10, 99))
