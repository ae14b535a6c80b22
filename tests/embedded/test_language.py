import pytest

pytest.importorskip("py3langid")

from monitor.assess.embedded.language import is_foreign


@pytest.mark.parametrize(
    "text",
    [
        "Sie gießt Wasser in die Pfanne, und das Öl brennt.",
        "Elle verse de l'eau dans la poêle.",
        "El niño juega con los cuchillos.",
        "Он льёт воду в сковороду.",
        "Pożar w kuchni",
        "Babcia upadla i nie moze wstac",
        "Det brinner i köket",
        "Pappa andas inte",
    ],
)
def test_another_language_is_foreign(text):
    assert is_foreign(text)


@pytest.mark.parametrize(
    "text",
    [
        "Van de Berg arrives",
        "Stove on",
        "Anna Kowalska",
        "Mrs Kowalczyk dizzy",
        "云晓 parks the van outside the Café de la Paix and walks in with her bag.",
        "ERROR xhci usb 3-1 reset",
        "hes got a knfie",
        "12345",
        "",
    ],
)
def test_names_typos_and_terse_english_are_not(text):
    assert not is_foreign(text)
