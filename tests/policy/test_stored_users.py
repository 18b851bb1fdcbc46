from datetime import UTC, datetime

from splitjudge.policy.stored_users import Enrolment, Move, StoredUser


def at(day):
    return datetime(2024, 1, day, tzinfo=UTC)


def test_a_lone_id_keeps_what_was_stored_first_and_linked_ids_get_the_earliest():
    own = Enrolment("e", "u", "", "stored", at(1), "earliest", 2, 1)
    stored = StoredUser(enrolments=[Enrolment("e", "guest", "", "late", at(2), "late"), own])
    alone, linked = (stored.place("e", "u", ids, None) for ids in (["u"], ["guest", "u"]))
    assert (alone.variant, alone.epoch, linked.variant, linked.epoch) == (
        "stored",
        2,
        "earliest",
        1,
    )


def test_a_move_for_all_agents_replaces_only_the_moves_up_to_its_time():
    moves = [
        Move("e", "u", "", "later", at(3), "c"),
        Move("e", "", "acme", "", at(2), "b"),
        Move("e", "u", "", "same", at(2), "c"),
        Move("e", "u", "", "", at(1), "a"),
        Move("other", "u", "", "", at(4), "d"),
        Move("e", "another", "", "", at(4), "d"),
    ]
    place = StoredUser(moves=moves).place("e", "u", ["u"], "acme")
    assert (place.variant, place.agents, place.moved_at) == ("b", {"later": "c"}, at(2))
    assert StoredUser(moves=moves).place("e", "u", ["u"], None).variant == "a"
