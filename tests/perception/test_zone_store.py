import pytest

from monitor.core.errors import InputError
from monitor.perception.settings import Zone
from monitor.perception.zone_store import ZoneStore
from tests.support.scenes import STAIRS

POOL = Zone(name="pool", polygon=((0, 0), (1, 0), (0, 1)))


def names(store, stream="hall"):
    return [zone.name for zone in store.zones(stream)]


def test_changes_are_one_streams_own_and_outlast_a_restart(tmp_path):
    store = ZoneStore([STAIRS], tmp_path)
    store.put("hall", POOL)
    store.remove("hall", "stairs")
    again = ZoneStore([STAIRS], tmp_path)
    assert (names(again), names(again, "garden")) == (["pool"], ["stairs"])


def test_a_zone_that_changes_in_the_config_has_the_last_word(tmp_path):
    ZoneStore([STAIRS], tmp_path).put("hall", STAIRS.model_copy(update={"hazard": "Drawn"}))
    assert ZoneStore([STAIRS], tmp_path).zones("hall")[0].hazard == "Drawn"
    assert ZoneStore([STAIRS.model_copy(update={"hazard": "New"})], tmp_path).zones("hall")[0].hazard == "New"


def test_renaming_keeps_examples_and_takes_no_other_zones_name():
    store = ZoneStore([STAIRS, POOL])
    taught = store.teach("hall", "pool", "safe", b"picture")
    with pytest.raises(InputError, match="already a zone named 'stairs'"):
        store.put("hall", STAIRS, replaces="pool")
    assert store.put("hall", POOL.model_copy(update={"name": "pond"}), replaces="pool").safe == taught.safe
    assert (names(store), taught.safe[0].read_bytes()) == (["stairs", "pond"], b"picture")


def test_a_drawn_zone_can_name_no_file():
    assert ZoneStore().put("hall", POOL.model_copy(update={"safe": ("private.jpg",)})).safe == ()


def test_examples_go_with_their_zone_but_the_configs_pictures_stay(tmp_path):
    (own := tmp_path / "own.jpg").write_bytes(b"own")
    store = ZoneStore([POOL.model_copy(update={"safe": (own,)})], tmp_path / "kept")
    (taught,) = store.teach("hall", "pool", "dangerous", b"picture").dangerous
    store.remove("hall", "pool")
    assert (own.exists(), taught.exists()) == (True, False)


def test_two_monitors_on_one_folder_lose_nothing(tmp_path):
    one, other = ZoneStore([], tmp_path), ZoneStore([], tmp_path)
    one.put("hall", POOL)
    other.put("garden", STAIRS)
    assert names(ZoneStore([], tmp_path)) == ["pool"]


def test_a_damaged_file_is_named_and_not_taken_for_no_zones(tmp_path):
    (tmp_path / "zones.json").write_text("{")
    with pytest.raises(InputError, match=r"zones\.json"):
        ZoneStore([], tmp_path)
