from tests.fuzzer import fuzz_readers, is_acceptable_error


def test_mutated_file_loads_or_raises_one_line_error(tmp_path):
    outcomes = list(fuzz_readers(tmp_path, 40))
    assert [outcome for outcome in outcomes if not is_acceptable_error(outcome[1])] == []
    assert 0 < sum(error is None for _, error in outcomes) < len(outcomes)
