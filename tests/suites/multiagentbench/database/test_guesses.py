import pytest

from scrimmage.suites.multiagentbench.database.guesses import read_guesses

INSERT, LOCK, VACUUM, INDEX = "INSERT_LARGE_DATA", "LOCK_CONTENTION", "VACUUM", "REDUNDANT_INDEX"


@pytest.mark.parametrize(
    ("answer", "named"),
    [
        ("INSERT_LARGE_DATA", [INSERT]),
        ("The root causes are 'INSERT_LARGE_DATA' and 'LOCK_CONTENTION'.", [INSERT, LOCK]),
        ("It is lock contention, plus redundant indexes.", [LOCK, INDEX]),
        (r"**INSERT\_LARGE\_DATA**", [INSERT]),
        ('{"root_causes": ["VACUUM", "REDUNDANT_INDEX"], "ruled_out": ["LOCK_CONTENTION"]}', [VACUUM, INDEX]),
        ('{\n  "root_causes": [\n    "VACUUM",\n    "REDUNDANT_INDEX"\n  ]\n}', [VACUUM, INDEX]),
        (
            "We looked at VACUUM and LOCK_CONTENTION.\n\nRoot causes: REDUNDANT_INDEX\nThanks to the VACUUM man.",
            [INDEX],
        ),
        ("Root cause: VACUUM\nOn second thoughts:\n**Root causes:** LOCK_CONTENTION", [LOCK]),
        ("VACUUM was checked.\n## Root causes\n\n1. LOCK_CONTENTION\n2. REDUNDANT_INDEX\n\nRun VACUUM.", [LOCK, INDEX]),
        ("Root causes: 1. VACUUM\n2. REDUNDANT_INDEX", [VACUUM, INDEX]),
        ("Root causes:\n\n1. LOCK_CONTENTION: updates wait for a VACUUM.\n\n2. REDUNDANT_INDEX", [LOCK, INDEX]),
        ("VACUUM was checked.\nRoot causes: none", []),
        ("It is VACUUM, not LOCK_CONTENTION.", [VACUUM]),
        ("It isn't VACUUM but LOCK_CONTENTION.", [LOCK]),
        ("No sign of VACUUM, LOCK_CONTENTION or INSERT_LARGE_DATA. So REDUNDANT_INDEX.", [INDEX]),
        ("VACUUM and LOCK_CONTENTION were ruled out; INSERT_LARGE_DATA is confirmed", [INSERT]),
        ("- VACUUM: no\n- LOCK_CONTENTION: unlikely\n- REDUNDANT_INDEX: ten indexes are not used", [INDEX]),
        ("Ruled out: VACUUM, LOCK_CONTENTION\nLikely: INSERT_LARGE_DATA", [INSERT]),
        ("I am not sure, INSERT_LARGE_DATA perhaps", [INSERT]),
        ("autovacuum is off, and pg_stat_progress_vacuum is empty", []),
        ("MISSING_INDEXES, VACUUM, VACUUM", ["MISSING_INDEXES", VACUUM]),
        ("Root causes: VACUUM\nRuled out root causes: LOCK_CONTENTION", [VACUUM]),
        ("Root causes: VACUUM\nLOCK_CONTENTION was not found.", [VACUUM]),
        ("Likely:\n* VACUUM\n\nRuled out:\n* LOCK_CONTENTION\n* REDUNDANT_INDEX", [VACUUM]),
        ("Root causes:\n- Heavy LOCK_CONTENTION\n- Frequent VACUUM FULL\n- No REDUNDANT_INDEX", [LOCK, VACUUM]),
        ("There is no doubt that it is VACUUM", [VACUUM]),
        ("", []),
    ],
)
def test_it_reads_what_an_answer_affirms(answer, named):
    assert read_guesses(answer) == named


@pytest.mark.parametrize("filler", ["no ", "vacuum ", "no: vacuum is ", "root causes: ", "a", "\n"])
def test_a_huge_answer_is_read_by_its_end(filler):
    assert read_guesses(filler * 200_000 + "\nRoot causes: LOCK_CONTENTION") == [LOCK]
