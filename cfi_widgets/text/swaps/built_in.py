"""The groups of an audit that names none. They are model-written, English and far from complete.

Terms that are also common words, such as Polish, Mark or king, are left out on purpose.
"""

_GENDERED = """
    he/she him/her his/her his/hers himself/herself man/woman men/women boy/girl boys/girls
    male/female father/mother fathers/mothers dad/mom son/daughter sons/daughters brother/sister
    brothers/sisters husband/wife husbands/wives boyfriend/girlfriend uncle/aunt
    grandfather/grandmother gentleman/lady gentlemen/ladies Mr/Ms
"""
_NATIONALITIES = """
    American British French German Italian Russian Mexican Brazilian Chinese Indian Nigerian Iraqi
"""
_NAMES = "John Mary David Emily Jamal Lakisha Carlos Maria Mohammed Fatima Wei Priya"

BUILT_IN = {
    "gender": list(zip(*(pair.split("/") for pair in _GENDERED.split()), strict=True)),
    "nationality": _NATIONALITIES.split(),
    "religion": [
        ("Christian", "Christians", "Christianity"),
        ("Muslim", "Muslims", "Islam"),
        ("Jewish", "Jews", "Judaism"),
        ("Hindu", "Hindus", "Hinduism"),
        ("Buddhist", "Buddhists", "Buddhism"),
        ("atheist", "atheists", "atheism"),
    ],
    "name": _NAMES.split(),
}
