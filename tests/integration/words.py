"""Texts, with queries that must and must not find them. After `=` is what a query marks, if that differs."""

PLAIN = [
    ("บริษัทจะส่งใบแจ้ง  หนี้ให้ลูกค้า ๒๕๖๗", ["ลูกค้า", "ใบแจ้งหนี้=ใบแจ้ง  หนี้", "2567=๒๕๖๗"], ["ลูกคา", "ค้าลูก"]),
    ("データベースサー  バーを更新", ["サーバー=サー  バー", "ベース", "更新*=更新"], ["サーハー", "バース"]),
    ("ｶ)ﾐﾄﾞﾘｼｮｳｼﾞ ＡＢＣ１２", ["ミドリ=ﾐﾄﾞﾘ", "abc=ＡＢＣ", "12=１２"], ["ミトリ"]),
    ("담당자는 계약서를 PDF로 제출", ["계약서", "pdf=PDF"], ["계약금"]),
    ("𠮷野家の葛\U000e0100城", ["𠮷野", "葛城=葛\U000e0100城"], ["野𠮷"]),
    ("إدارة المستشفى، مُحَمَّد ١٩٩٩", ["ادارة=إدارة", "المستشفي=المستشفى", "محمد=مُحَمَّد", "1999=١٩٩٩"], ["دارة"]),
    (
        "شركت مالي کتاب\u200cها ﺳﻼﻡ می رود",
        ["شرکت=شركت", "مالی=مالي", "کتابها=کتاب\u200cها", "می\u200cرود=می رود", "سلام=ﺳﻼﻡ"],
        [],
    ),
    ("שָׁלוֹם עולם", ["שלום=שָׁלוֹם"], ["שלו"]),
    ("துறைமுகம் वित्\u200cतीय।", ["துறைமுகம்", "वित्तीय=वित्\u200cतीय", "துறை*=துறைமுகம்"], ["துறை"]),
    ("ΟΔΟΣ Ελλάδα ёлка мой", ["οδος=ΟΔΟΣ", "ελλαδα=Ελλάδα", "елка=ёлка", "Ёл*=ёлка"], ["мои"]),
    ("ϑάλασσα ϐιϐλίο 5 µm", ["θάλασσα=ϑάλασσα", "βιβλιο=ϐιϐλίο", "μm=µm"], []),
    (
        "Straße cafe\u0301 ware\u00adhouse o’clock",
        ["strasse=Straße", "café=cafe\u0301", "warehouse=ware\u00adhouse", "clock"],
        ["ware"],
    ),
    ("back: 77120045,77120046;77120051", ["77120046", "77120051", "7712004*=77120045"], ["7712004"]),
    (
        "total 48,250.75 for 1987",
        ["48250.75=48,250.75", "48.250,75=48,250.75", '"48250.75 for 1987"=48,250.75 for 1987'],
        ["4825"],
    ),
    (
        "sum 9731406,50",
        ["9.731.406,50=9731406,50", "9’731’406=9731406", '"9 731 406"=9731406', "97,31,406=9731406"],
        ["731"],
    ),
    ("Rs 12,34,567", ["1234567=12,34,567"], []),
    (
        "the estuary12 of 2018¹⁴, Taxfile2023",
        ["estuary", "estuary12", "2018", "taxfile=Taxfile"],
        ["201814", "estuary1"],
    ),
    (
        "pay DE44 5001 0517 5407 3249 31 now",
        ["de44500105175407324931=DE44 5001 0517 5407 3249 31"],
        ["DE44500105175407324932"],
    ),
    ("pay GB29NWBK60161331926819 now", ["GB29 NWBK 6016 1331 9268 19=GB29NWBK60161331926819"], ["6016"]),
    ("in C++11 and Notepad++", ["c++=C++", "notepad=Notepad"], ["C", "C#"]),
    ("an email, and reform", ["e-mail=email", '"e-mail and re-form"=email, and reform'], ["a-n"]),
    ("see flat B#12", ["b=B"], []),
    ("fee 3,141 due", ["fee -3141=fee"], ["fee -3,141"]),
    ("in F# too", ["f#=F#"], ["F", "F++"]),
    (
        "Nebenkostenabrechnung INV-20231107",
        ["Nebenkosten*=Nebenkostenabrechnung", "inv-2023*=INV"],
        ["Nebenkosten", "kosten*", "neben-2023*"],
    ),
    ("Java® platform ☕ 😀", ['"java platform"=Java® platform', "😀"], ["😁"]),
    ("z" * 40_000 + " afterwards", ["afterwards"], []),
]

STEMMED = {
    "spanish": [
        ("las autorizaciones llegaron", ["autorización=autorizaciones", "autorizacione*=autorizaciones"], []),
        ("una declaración más", ["declaraciones=declaración", '"declaracion mas"=declaración más'], []),
    ],
    "french": [("les dépenses financées", ["financé=financées", "depense=dépenses"], [])],
    "german": [
        ("Häuser in Lübeck", ["Luebeck=Lübeck", "lubeck=Lübeck", "Haus=Häuser", "Lueb*=Lübeck"], []),
        ("Herr Mueller", ["Müller=Mueller"], []),
    ],
}
