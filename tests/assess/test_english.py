import pytest

from monitor.rules.english import is_foreign


@pytest.mark.parametrize(
    ("text", "foreign"),
    [
        ("Sie gießt Wasser in die Pfanne, und das Öl brennt.", True),
        ("Elle verse de l'eau dans la poêle.", True),
        ("El niño juega con los cuchillos.", True),
        ("Он льёт воду в сковороду.", True),
        ("云晓 parks the van outside the Café de la Paix and walks in with her bag.", False),
        ("ERROR xhci usb 3-1 reset", False),
        ("", False),
    ],
)
def test_what_is_plainly_not_english(text, foreign):
    assert is_foreign(text) is foreign
