"""What people said of alerts."""

from typing import Literal

from monitor.journal.store import Journal

Mark = Literal["acknowledged", "false_alarm"]


def set_mark(journal: Journal, alert_id: str, mark: Mark | None) -> bool:
    """Replace an alert's mark, or with None remove it. Returns False if there is no such alert."""
    with journal.transaction() as db:
        row = db.execute("SELECT seq FROM entries WHERE id = ? AND type = 'alert'", (alert_id,)).fetchone()
        if row is None:
            return False
        if mark is None:
            db.execute("DELETE FROM marks WHERE entry = ?", row)
        else:
            db.execute("INSERT OR REPLACE INTO marks (entry, mark) VALUES (?, ?)", (*row, mark))
    return True


def marks(journal: Journal) -> dict[str, str]:
    """The mark of each marked alert, by its id."""
    with journal.transaction() as db:
        return dict(db.execute("SELECT id, mark FROM marks JOIN entries ON entry = seq"))
