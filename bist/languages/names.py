"""The English names of languages, and their codes."""

# Each entry has the code that BIST uses, a code of three letters, and the name.
_TABLE = """
af afr Afrikaans; am amh Amharic; ar ara Arabic; az aze Azerbaijani; be bel Belarusian;
bg bul Bulgarian; bn ben Bengali; br bre Breton; bs bos Bosnian; ca cat Catalan; cs ces Czech;
cy cym Welsh; da dan Danish; de deu German; el ell Greek; en eng English; eo epo Esperanto;
es spa Spanish; et est Estonian; eu eus Basque; fa fas Persian; fi fin Finnish; fo fao Faroese;
fr fra French; ga gle Irish; gd gla Scottish Gaelic; gl glg Galician; gu guj Gujarati;
ha hau Hausa; he heb Hebrew; hi hin Hindi; hr hrv Croatian; hu hun Hungarian; hy hye Armenian;
id ind Indonesian; is isl Icelandic; it ita Italian; ja jpn Japanese; ka kat Georgian;
kk kaz Kazakh; km khm Khmer; kn kan Kannada; ko kor Korean; ku kur Kurdish; ky kir Kyrgyz;
la lat Latin; lo lao Lao; lt lit Lithuanian; lv lav Latvian; mk mkd Macedonian; ml mal Malayalam;
mn mon Mongolian; mr mar Marathi; ms msa Malay; mt mlt Maltese; my mya Burmese;
nb nob Norwegian Bokmål; ne nep Nepali; nl nld Dutch; nn nno Norwegian Nynorsk; pa pan Punjabi;
pl pol Polish; ps pus Pashto; pt por Portuguese; ro ron Romanian; ru rus Russian; sa san Sanskrit;
sd snd Sindhi; si sin Sinhala; sk slk Slovak; sl slv Slovenian; so som Somali; sq sqi Albanian;
sr srp Serbian; sv swe Swedish; sw swa Swahili; ta tam Tamil; te tel Telugu; th tha Thai;
tl tgl Tagalog; tr tur Turkish; ug uig Uyghur; uk ukr Ukrainian; ur urd Urdu; uz uzb Uzbek;
vi vie Vietnamese; yo yor Yoruba; zh zho Chinese; zu zul Zulu
"""
_ENTRIES = [entry.strip().split(maxsplit=2) for entry in _TABLE.split(";")]

NAMES = {code: name for code, _, name in _ENTRIES}

# The code for each way to name a language, in lower case.
_CODES = {
    alias: code
    for code, long_code, name in _ENTRIES
    for alias in (code, long_code, name.lower().replace(" ", "_"))
}
_CODES |= {"no": "nb", "nor": "nb", "norwegian": "nb", "ger": "de", "fre": "fr", "dut": "nl"}


def language_name(code: str) -> str:
    """Return "English" for "en". An unknown code is returned as it is."""
    return NAMES.get(code, code)


def code_of(name: str) -> str:
    """Return "en" for "English", "eng" or "en". An unknown name is returned as it is."""
    return _CODES.get(name.lower(), name)
