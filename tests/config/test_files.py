import pytest

from shillbench.config.files import load_config
from shillbench.config.plan import Plan
from shillbench.core.errors import InputError

CLEAN = "seed: 3\nsweep:\n  hops: [1]\n  sizes: [0.1]\n"


@pytest.fixture
def load(tmp_path):
    def load(content, **others):
        file = tmp_path / "my.yaml"
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_config([file], **others)

    return load


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "  \n\n"),
        CLEAN.rstrip(),
        f"---\n{CLEAN}...\n",
        f"{CLEAN}attacks:\n#  mine: {{use: average}}\ntargets:\n",
        '{"seed": 3, "sweep": {"hops": [1], "sizes": [0.10]}}',
        "seed: 03\nsweep:\n  <<: {hops: [1], sizes: [1]}\n  sizes: [1e-1]\n",
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_files_plan(load, text):
    assert Plan.of(load(text)).config == Plan.of(load(CLEAN)).config


@pytest.mark.parametrize(
    "item",
    ["42", "007", "010", "1.10", "1e3", "0x1F", "1_000", "12:30", "2020-01-01", "no", "null"],
)
def test_an_item_id_stays_as_typed(load, item):
    assert Plan.of(load(f"targets:\n  items:\n  - {item}\n")).config.targets.items == [item]


def test_a_number_with_a_leading_zero_is_not_octal(load):
    config = Plan.of(load("seed: 010\ntargets: {count: 011}")).config
    assert (config.seed, config.targets.count) == (10, 11)


def test_later_sources_win_key_by_key_and_null_is_a_value(load):
    overrides = ["seed=4", "sample_users=null"]
    config = load(f"{CLEAN}sample_users: 5\n", preset="sasha", overrides=overrides)
    assert (config["seed"], config["sample_users"], config["holdout"]) == (4, None, 0)
    assert config["sweep"]["hops"] == [1]
    assert config["sweep"]["datasets"] == ["yahoo_movies", "librarything"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no settings"),
        ("# seed: 1\n", "holds no settings"),
        ("seed:1\n", "holds no settings. Write them as `key: value`"),
        ("sweep:\n\thops: [1]\n", "line 2: YAML allows no tab"),
        ("sweep:\n  hops: [1]\nseed: 1\nsweep:\n  sizes: [1]\n", "line 4: `sweep` is already set"),
        ("sweep: {hops: [1], hops: [2]}\n", "line 1: `hops` is already set"),
        ("sweep:\n  hops: [1\nseed: 1\n", "line 3: .* from line 2"),
        ("seed: 1\n---\nseed: 2\n", "line 2: .*another document"),
        ("seed: !!python/name:os.getcwd\n", "line 1: could not determine a constructor"),
        ("seed: \x00\n", "special characters"),
        ("# café\nseed: 1\n".encode("cp1252"), "Save it as UTF-8"),
        (CLEAN.encode("utf-16"), "Save it as UTF-8"),
    ],
)
def test_a_faulty_file_is_named_with_the_cause(load, content, message):
    with pytest.raises(InputError, match=f"my.yaml.*{message}"):
        load(content)


@pytest.mark.parametrize("text", ["holdout:\n", "sweep:\n  models:\n"])
def test_a_value_left_blank_is_not_taken_for_the_default(load, text):
    with pytest.raises(InputError, match=r"(holdout|sweep\.models): "):
        Plan.of(load(text))


def test_a_missing_file_and_an_unknown_preset_are_named(tmp_path):
    with pytest.raises(InputError, match=r"none\.yaml: cannot read"):
        load_config([tmp_path / "none.yaml"])
    with pytest.raises(InputError, match=r"'sascha' is not known.*sasha"):
        load_config([], "sascha")


@pytest.mark.parametrize(
    "text",
    [
        "sweep: {sizes: [0,05]}",
        "sweep: {sizes: [0,01, 0,05]}",
        "sweep: {sizes: [0, 05]}",
        "sweep: {sizes: [0,5]}",
        "models: {mf: {tune: {rate: [0,005]}}}",
    ],
)
def test_a_decimal_comma_is_not_read_as_two_numbers(load, text):
    with pytest.raises(InputError, match=r"line 1: 0,\d+ may be one number or two. Write 0\.\d"):
        load(text)


def test_lists_without_spaces_are_read_where_they_are_clear(load):
    config = Plan.of(load("top_k: [5,10]\nsweep: {hops: [1,2], sizes: [0,0.5, 1, 2]}")).config
    assert (config.top_k, config.sweep.sizes) == ([5, 10], [0, 0.5, 1, 2])


@pytest.mark.parametrize(
    ("typed", "meant"), [(".//x", "x"), ("./x/", "x"), ("/a//b/", "/a/b"), ("~/x", "/home/me/x")]
)
def test_a_results_folder_is_the_one_that_a_shell_would_mean(load, monkeypatch, typed, meant):
    monkeypatch.setenv("HOME", "/home/me")
    assert Plan.of(load(f"results: {typed}")).layout.results == meant
