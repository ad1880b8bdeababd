"""The words of a question that say nothing about its subject."""

from collections.abc import Collection

from docbarge.query.folding import fold

_LISTS = {
    "en": """
        a about an and any are as at be been but by can could did do does for from get had has have how i if
        in into is it its many me much my of on or our s should so t than that the their them then there
        these they this to us was we were what when where which who whom whose why with would you your
    """,
    "de": """
        als am an auf aus bei bis das dass dem den der des die ein eine einem einen einer eines es für gibt
        haben hat hatte ich im in ist kann man mein meine mit muss nach oder sich sie sind um und viel viele
        vom von wann war waren warum was welche welchem welchen welcher welches wem wen wer werden wie wir
        wird wo wurde wurden zu zum zur
    """,
    "fr": """
        à au aux avec ce ces combien comment d dans de des du elle en est et il j je l la le les mon on ont
        ou où par peut pour pourquoi qu quand que quel quelle quelles quels qui quoi se sont sur t un une y
    """,
    "es": """
        a al cómo con cuál cuáles cuándo cuánta cuántas cuánto cuántos de del dónde el en es fue hay la las
        lo los mi o para por puedo qué quién quiénes se son su un una y
    """,
    "it": """
        a al che chi come con cosa da dei del della di dove e è gli ha i il in l la le lo per perché posso
        qual quale quali quando quante quanti quanto si sono un una
    """,
    "pt": """
        a ao as com como da das de do dos e é em foi na no o onde os para por posso quais qual quando
        quantas quanto quantos que quem são se um uma
    """,
    "nl": """
        aan dat de die een en er heeft het hoe hoeveel ik in is kan met of op te van voor waar waarom
        wanneer was wat welk welke werd wie wordt zijn
    """,
    "ru": """
        а был была были было в где для зачем и из или к как какая какие каким какого какое какой когда кто
        ли мне можно на о от по почему с сколько у чем что это я
    """,
}
_WORDS = {language: frozenset(fold(words).split()) for language, words in _LISTS.items()}


def function_words(words: Collection[str]) -> tuple[str, Collection[str]]:
    """Returns the language whose list has most of these folded words, and that list.

    In doubt, the language is empty and the list is the English one, since `war` and `die` may be the subject.
    """
    counts = {language: len(listed.intersection(words)) for language, listed in _WORDS.items()}
    best, second = sorted(counts, key=counts.__getitem__, reverse=True)[:2]
    return best if counts[best] >= counts[second] + 2 else "", _WORDS[best if counts[best] > 1 else "en"]
