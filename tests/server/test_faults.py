from tests.server.fault_run import fault_run


async def test_turns_survive_drops_repeats_and_kills(tmp_path, store_url, transport):
    tally = await fault_run(tmp_path, store_url, transport, turns=80)
    assert (tally["turns"], tally["kills"]) == (80, 3)
    assert tally["dropped connections"] and tally["repeated messages"] and tally["calls ok"]
