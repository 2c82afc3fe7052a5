import pytest


@pytest.fixture
def shell(cli, site):
    def piped(path, *commands, more=()):
        return cli("shell", site.url + path, *more, stdin="\n".join(commands))

    return piped


def test_calls_share_the_state_of_one_page(shell):
    ran = shell("/shop", 'call add {"by": 2}', "wait", 'call add {"by": 3}', "wait", "result 1", "schema add")
    assert (ran.code, ran.calls) == (0, [("ok", {"count": 2}), ("ok", {"count": 5})])
    assert ran.lines[-1]["required"] == ["by"]


def test_commands_saved_by_a_windows_editor_read_like_clean_ones_in_any_locale(cli, site, monkeypatch):
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    script = '# Grüße\r\n\r\ncall echo {"a": "世界"}\r\nwait\r\nquit\r\ncall fail\r\n'.encode("utf-8-sig")
    ran = cli("shell", f"{site.url}/shop", stdin=script)
    assert (ran.code, ran.calls) == (0, [("ok", {"a": "世界"})])


def test_registration_and_removal_are_reported(shell):
    ran = shell("/shop", "call open", "wait", "call extra", "wait", "call close", "wait", "tools")
    assert ran.calls[1] == ("ok", "extra ran")
    assert ran.err.splitlines() == ["Added: extra", "Removed: extra"]
    assert "extra" not in [tool["name"] for tool in ran.lines[-1]]


def test_a_failed_command_fails_a_piped_shell_but_the_rest_still_run(shell):
    ran = shell("/shop", "frobnicate", "wait 9", "cancel", "frame 5", "call add [1]", "call count", "wait")
    assert (ran.code, ran.calls) == (1, [("ok", {"count": 0})])
    assert len(ran.err.splitlines()) == 5


def test_each_kind_of_failure_keeps_its_message(shell):
    ran = shell("/shop", "call fail_object", "call fail_softly", 'call add {"by": "x"}', "wait")
    assert (ran.code, [status for status, _ in ran.calls]) == (1, ["error"] * 3)
    thrown, returned, invalid = (message for _, message in ran.calls)
    assert thrown == '{"code":7}'
    assert "No such order" in returned
    assert 'by: "x" is not of type "integer"' in invalid


def test_half_an_emoji_is_replaced_and_a_dialog_does_not_hang(shell):
    ran = shell("/shop", "call odd", "call question", "wait")
    assert ran.calls == [("ok", "half \ufffd \x1b[2J"), ("ok", False)]
    assert "Dismissed the page's confirm dialog: Sure?" in ran.err


def test_cancel_reaches_the_handler_and_does_not_claim_that_nothing_happened(shell, site):
    ran = shell("/shop", "call slow", "cancel 1", "call count", "wait")
    assert (ran.code, ran.lines[0]["status"], ran.calls[0][0]) == (0, "pending", "unknown")
    assert "It was cancelled while it ran." in ran.calls[0][1]


def test_two_pending_forms_are_confirmed_one_by_one(shell):
    ran = shell(
        "/forms",
        'call first {"who": "Ada"}',
        'call second {"who": "Bo"}',
        "confirm",
        "confirm 2",
        "result 1",
        "confirm",
    )
    assert "Say which call: 1 (first), 2 (second)" in ran.err
    assert [(line["id"], line["status"]) for line in ran.lines[2:]] == [(2, "ok"), (1, "pending"), (1, "ok")]
    assert [(output["form"], output["who"]) for _, output in ran.calls] == [
        ("first", "Ada"),
        ("second", "Bo"),
    ]


def test_a_second_call_does_not_overwrite_a_pending_form(shell):
    ran = shell("/forms", 'call first {"who": "Ada"}', 'call first {"who": "Bo"}', "confirm 1")
    assert (ran.calls[0][1]["who"], ran.calls[1][0]) == ("Ada", "error")


def test_what_becomes_of_each_kind_of_form(shell):
    who = '{"who": "Ada"}'
    ran = shell(
        "/forms",
        *(f"call auto {who}", "wait"),
        *(f"call mute {who}", "confirm"),
        *(f"call first {who}", "cancel"),
        *(f"call second {who}", f"call away {who}", "confirm 5", "wait", "call late", "wait"),
    )
    assert [status for status, _ in ran.calls] == ["ok", "unknown", "cancelled", "cancelled", "ok", "ok"]
    assert "The form was submitted, but gave no answer" in ran.calls[1][1]


def test_a_pending_form_is_cancelled_on_exit_which_fails_a_piped_shell(shell):
    ran = shell("/forms", 'call first {"who": "Ada"}')
    assert (ran.code, ran.calls) == (1, [("cancelled", "It was cancelled before the form was submitted.")])


def test_frame_chooses_among_tools_of_one_name(shell):
    frames = [
        line for frame in ("main", "near", "2", "all") for line in (f"frame {frame}", "call where", "wait")
    ]
    ran = shell("/frames", *frames)
    assert [output for _, output in ran.calls] == ["top", "?near", "?far"]
    assert "Several frames have a tool named 'where'" in ran.err


def test_a_call_whose_frame_is_removed_is_unknown_and_the_frame_s_tools_go(shell):
    drop = ("frame main", 'call drop {"index": 0}', "wait 3", 'call drop {"index": 0}', "wait")
    ran = shell("/frames", "frame 1", "call hang", "frame 2", "call hang", *drop, "frame all", "tools")
    assert [status for status, _ in ran.calls] == ["unknown", "unknown", "ok", "ok"]
    assert {tool["frame"] for tool in ran.lines[-1]} == {"main"}


def test_frames_keep_their_ids_when_they_change_process(shell, site):
    out = f'call point {{"index": 0, "url": "{site.other}/empty"}}'
    back = f'call point {{"index": 1, "url": "{site.url}/child?moved"}}'
    ran = shell("/frames", out, "wait", back, "wait", "frame 2", "call where", "wait", "frame all", "tools")
    assert ran.calls[-1] == ("ok", "?moved")
    assert {tool["frame"] for tool in ran.lines[-1]} == {"main", "2"}


def test_after_a_navigation_the_tools_are_the_new_page_s_and_back_restores_the_old(shell):
    ran = shell("/shop", "call leave", "wait", "tools", "call back", "wait", "call count", "wait")
    assert ran.calls[0][0] == "unknown"
    assert [tool["name"] for line in ran.lines if isinstance(line, list) for tool in line] == ["back", "late"]
    assert ran.calls[2] == ("ok", {"count": 0})
