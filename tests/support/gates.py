"""What `doctor` and `links` promise alike."""

from xml.etree import ElementTree

# The shortest survey that still has a latency and a bandwidth.
BRIEF = ("--max-bytes", 32, "--sample-ms", 1)


def failing(result, strict):
    grave = ("failed", "warning") if strict else ("failed",)
    return {name for name, check in result.report["checks"].items() if check["verdict"] in grave}


def verdicts(result, strict=False):
    """Having seen that the output, the report and the status agree."""
    assert result.report, result
    checks, lines = result.report["checks"], result.stdout.splitlines()
    rows = [line.split(None, 2) for line in lines]
    for name, check in checks.items():
        assert rows.count([check["verdict"], name, check["measured"]]) == 1, result
        assert bool(check["remedy"]) == (check["verdict"] in ("warning", "failed"))
        assert not check["remedy"] or check["remedy"] in result.stdout
    failed = {f"FAILED {name}: {checks[name]['measured']}" for name in failing(result, strict)}
    assert set(lines[: len(failed)]) == failed, result
    assert result.report["passed"] == lines[0].startswith("PASSED") == (not failed), result
    result.expect(int(bool(failed)))
    return {name: check["verdict"] for name, check in checks.items()}


def expect_junit(path, result, strict=False):
    (suite,) = ElementTree.parse(path).getroot()
    checks = result.report["checks"]
    assert [case.get("name") for case in suite] == list(checks)
    failures = {
        case.get("name"): case[0].get("message") for case in suite if case[0].tag == "failure"
    }
    assert failures == {name: checks[name]["measured"] for name in failing(result, strict)}
    assert (int(suite.get("tests")), int(suite.get("failures"))) == (len(checks), len(failures))
