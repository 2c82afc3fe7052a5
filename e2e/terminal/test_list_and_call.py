import pytest

NO_WAIT = ("--wait-for-tools", 0)


def test_list_gives_each_tool_with_its_whole_schema(cli, site):
    tools = {tool["name"]: tool for tool in cli("list", f"{site.url}/shop").json}
    assert tools["add"] == {
        "name": "add",
        "title": "Add",
        "description": "Does add.",
        "inputSchema": {
            "type": "object",
            "properties": {"by": {"type": "integer", "minimum": 1}},
            "required": ["by"],
        },
        "annotations": {"readOnlyHint": False, "consequentialHint": False, "untrustedContentHint": False},
        "form": None,
        "frame": "main",
        "url": f"{site.url}/shop",
    }
    assert tools["count"]["annotations"]["readOnlyHint"]


def test_list_reaches_frames_in_this_process_and_in_another(cli, site):
    found = [(tool["frame"], tool["name"], tool["form"]) for tool in cli("list", f"{site.url}/frames").json]
    child = [("hang", None), ("sign", "manual"), ("where", None)]
    assert found[3:] == [(frame, *tool) for frame in "12" for tool in child]


def test_list_reaches_sandboxed_and_nested_frames_but_none_that_is_denied_tools(cli, site):
    assert {tool["frame"] for tool in cli("list", f"{site.url}/nested").json} == {"1", "3.1"}


def test_list_and_call_wait_for_tools_that_come_after_load(cli, site):
    assert [tool["name"] for tool in cli("list", f"{site.url}/late").json] == ["back", "late"]
    assert cli("call", f"{site.url}/late", "late").json["output"] == "late ran"


def test_a_site_with_no_tools_is_an_empty_array(cli, site):
    ran = cli("list", f"{site.url}/empty", *NO_WAIT)
    assert (ran.code, ran.json) == (0, [])


@pytest.mark.parametrize(("path", "cause"), [("/polyfill", "is a polyfill"), ("/missing", "HTTP 404")])
def test_a_page_that_cannot_show_tools_is_a_setup_error(cli, site, path, cause):
    ran = cli("list", site.url + path, *NO_WAIT)
    assert (ran.code, ran.out) == (3, "")
    assert cause in ran.err


def test_a_page_that_does_not_load_is_a_setup_error(cli, tmp_path):
    ran = cli("list", (tmp_path / "gone.html").as_uri())
    assert ran.code == 3
    assert "ERR_FILE_NOT_FOUND" in ran.err


def test_a_tool_with_an_unusable_schema_is_listed_with_a_warning_and_not_called(cli, site):
    listed, called = cli("list", f"{site.url}/broken"), cli("call", f"{site.url}/broken", "bad")
    assert [tool["name"] for tool in listed.json] == ["array", "bad", "deep", "good"]
    assert listed.err.count("was left out") == 3
    assert "'bad' was left out: its schema is invalid" in listed.err
    assert (called.code, "its schema is invalid" in called.json["error"]) == (1, True)


def test_call_prints_status_and_output(cli, site):
    ran = cli("call", f"{site.url}/shop", "add", "--input", '{"by": 2}')
    assert (ran.code, ran.json) == (
        0,
        {"name": "add", "frame": "main", "status": "ok", "output": {"count": 2}},
    )


def test_input_from_a_file_or_a_pipe_reads_as_windows_saves_it(cli, site, tmp_path):
    saved = '{\r\n\t"text": "Привет 世界 🍕"\r\n}\r\n'
    (tmp_path / "input.json").write_bytes(saved.encode("utf-8-sig"))
    from_file = cli("call", f"{site.url}/shop", "echo", "--input", f"@{tmp_path}/input.json")
    from_pipe = cli("call", f"{site.url}/shop", "echo", "--input", "-", stdin=saved.encode("utf-16"))
    assert from_file.json["output"] == from_pipe.json["output"] == {"text": "Привет 世界 🍕"}


def test_input_that_is_not_json_is_wrong_usage(cli, site):
    ran = cli("call", f"{site.url}/shop", "add", "--input", "{by: 2}")
    assert (ran.code, site.requests) == (2, [])
    assert "line 1: This is not JSON" in ran.err


def test_a_failed_tool_exits_1_with_the_message_that_the_page_threw(cli, site):
    ran = cli("call", f"{site.url}/shop", "fail")
    assert (ran.code, ran.json["status"], ran.json["error"]) == (1, "error", "RangeError: Out of stock")


def test_an_unknown_tool_exits_1_and_names_the_others(cli, site):
    ran = cli("call", f"{site.url}/shop", "nope", *NO_WAIT)
    assert ran.code == 1
    assert "no tool named 'nope'. The tools are: add, close" in ran.json["error"]


def test_a_name_in_several_frames_needs_a_frame_and_lists_the_choices(cli, site):
    ran = cli("call", f"{site.url}/frames", "where")
    assert ran.code == 2
    assert f"main ({site.url}/frames), 1 (near {site.url}/child?near), 2 ({site.other}/child?far)" in ran.err
    assert cli("call", f"{site.url}/frames", "where", "--frame-id", "2").json["output"] == "?far"


def test_a_manual_form_needs_confirm_and_says_so_first(cli, site):
    ran = cli("call", f"{site.url}/forms", "first", "--input", '{"who": "Ada"}')
    assert (ran.code, ran.out) == (2, "")
    assert "Add --confirm" in ran.err


def test_confirm_submits_the_form_in_the_chosen_frame(cli, site):
    ran = cli(
        "call", f"{site.url}/frames", "sign", "--frame-id", "2", "--confirm", "--input", '{"who": "Ada"}'
    )
    assert ran.json["output"] == {"form": "sign", "at": "?far", "who": "Ada"}


def test_a_form_that_the_browser_would_not_submit_fails_with_the_reason(cli, site):
    ran = cli("call", f"{site.url}/forms", "first", "--confirm", "--input", '{"who": ""}')
    assert (ran.code, ran.json["status"]) == (1, "error")
    assert "cannot be submitted: who: " in ran.json["error"]
