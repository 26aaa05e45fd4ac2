"""Fills a server to its --max-state-size."""

import unittest

from harness import DEFAULT, MERGE, ServerTest, config_map

MAPS = f"{DEFAULT}/configmaps"
FLAGS = "--controllers=none", "--max-state-size=4Mi"
TENTH = "x" * 400_000


class StateLimitTest(ServerTest):
    def setUp(self):
        super().setUp()
        self.server.start(*FLAGS)
        for number in range(10):
            self.server.call("POST", MAPS, config_map(f"m{number}", k=TENTH))

    def assert_full(self):
        reply = self.server.call("POST", MAPS, config_map("more", k=TENTH), status=507)
        self.assertIn("--max-state-size", reply["message"])
        self.assertNotIn("more", self.server.names(MAPS))

    def test_a_deletion_makes_room(self):
        self.assert_full()
        self.server.call("DELETE", f"{MAPS}/m0")
        self.server.call("POST", MAPS, config_map("other", k=TENTH))
        self.assert_full()

    def test_what_is_there_may_grow_a_little_further(self):
        self.server.call("PATCH", f"{MAPS}/m0", {"data": {"more": TENTH}}, MERGE)
        self.server.call("PATCH", f"{MAPS}/m1", {"data": {"more": TENTH}}, MERGE, status=507)

    def test_a_state_that_is_too_large_opens_and_can_shrink(self):
        self.server.stop()
        self.server.start("--controllers=none", "--max-state-size=1Mi")
        self.assertEqual(len(self.server.names(MAPS)), 10)
        self.assert_full()
        self.server.call("PATCH", f"{MAPS}/m0", {"data": {"k": ""}}, MERGE)


if __name__ == "__main__":
    unittest.main()
