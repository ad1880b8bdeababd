"""The languages that a document's `language` field can name, by their ISO 639 codes."""

_TABLE = """
aa:Afar ab:Abkhazian af:Afrikaans ak:Akan am:Amharic ar:Arabic as:Assamese ay:Aymara az:Azerbaijani
ba:Bashkir be:Belarusian bg:Bulgarian bh:Bihari bi:Bislama bn:Bengali bo:Tibetan br:Breton bs:Bosnian
ca:Catalan ceb:Cebuano chr:Cherokee co:Corsican crs:Seselwa cs:Czech cy:Welsh da:Danish de:German dv:Dhivehi
dz:Dzongkha el:Greek en:English eo:Esperanto es:Spanish et:Estonian eu:Basque fa:Persian fi:Finnish
fj:Fijian fo:Faroese fr:French fy:Frisian ga:Irish gd:Scottish_Gaelic gl:Galician gn:Guarani gu:Gujarati
gv:Manx ha:Hausa haw:Hawaiian he:Hebrew hi:Hindi hmn:Hmong hr:Croatian ht:Haitian_Creole hu:Hungarian
hy:Armenian ia:Interlingua id:Indonesian ie:Interlingue ig:Igbo ik:Inupiak is:Icelandic it:Italian
iu:Inuktitut ja:Japanese jv:Javanese ka:Georgian kha:Khasi kk:Kazakh kl:Greenlandic km:Khmer kn:Kannada
ko:Korean ks:Kashmiri ku:Kurdish ky:Kyrgyz la:Latin lb:Luxembourgish lg:Ganda lif:Limbu ln:Lingala lo:Lao
lt:Lithuanian lv:Latvian mfe:Mauritian_Creole mg:Malagasy mi:Maori mk:Macedonian ml:Malayalam mn:Mongolian
mr:Marathi ms:Malay mt:Maltese my:Burmese na:Nauru ne:Nepali nl:Dutch nn:Nynorsk no:Norwegian nr:Ndebele
nso:Pedi ny:Nyanja oc:Occitan om:Oromo or:Oriya pa:Punjabi pl:Polish ps:Pashto pt:Portuguese qu:Quechua
rm:Romansh rn:Rundi ro:Romanian ru:Russian rw:Kinyarwanda sa:Sanskrit sco:Scots sd:Sindhi sg:Sango
si:Sinhala sk:Slovak sl:Slovenian sm:Samoan sn:Shona so:Somali sq:Albanian sr:Serbian ss:Swati st:Sesotho
su:Sundanese sv:Swedish sw:Swahili syr:Syriac ta:Tamil te:Telugu tg:Tajik th:Thai ti:Tigrinya tk:Turkmen
tl:Tagalog tlh:Klingon tn:Tswana to:Tonga tr:Turkish ts:Tsonga tt:Tatar ug:Uyghur uk:Ukrainian ur:Urdu
uz:Uzbek ve:Venda vi:Vietnamese vo:Volapuk war:Waray wo:Wolof xh:Xhosa yi:Yiddish yo:Yoruba za:Zhuang
zh:Chinese zu:Zulu
"""

# The English name of each language, by its code.
LANGUAGES = {code: name.replace("_", " ") for code, name in (pair.split(":") for pair in _TABLE.split())}
