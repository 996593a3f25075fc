import pytest
import yaml

from shillbench.config.outline import repeat_of
from shillbench.config.plan import Cell, Plan, size_text
from shillbench.config.schema import Config
from shillbench.core.errors import InputError
from tests.samples import ROOT


@pytest.fixture(autouse=True)
def folder_with_ratings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "r.csv").write_text("user,item,rating\na,x,1\na,y,5\nb,x,3\n")
    (tmp_path / "clicks.csv").write_text("user,item\na,x\na,y\nb,x\n")


def plan(text):
    return Plan.of(yaml.safe_load(text))


def test_config_yaml_holds_every_default():
    written = yaml.safe_load((ROOT / "config.yaml").read_text())
    assert written == Config().model_dump(mode="json")


def test_the_default_sweep_varies_every_wildcard_but_the_dataset():
    values = [set(column) for column in zip(*Plan.of({}).cells, strict=True)]
    assert values[0] == {"demo"}
    assert min(map(len, values[1:])) >= 2


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("holdut: 0.1", ["'holdut'", "holdout"]),
        ("holdout: 1", ["holdout", "less than 1"]),
        ("seed: yes", ["seed", "not a yes or no"]),
        ("top_k: 10", ["top_k", "list"]),
        ("targets: {cont: 3}", ["targets: 'cont'", "count"]),
        ("targets: 3", ["targets", "count"]),
        ("sweep: {model: [mf]}", ["sweep: 'model'", "models"]),
        ("sweep: {models: []}", ["sweep.models", "empty"]),
        ("sweep: {models: [svd]}", ["sweep.models: 'svd'", "item_knn", "mf"]),
        ("sweep: {models: [base]}", ["sweep.models: 'base'"]),
        ("sweep: {models: ['m.py:M']}", ["give the plug-in a name"]),
        ("sweep: {attacks: [Average]}", ["'Average'", "average"]),
        ("sweep: {datasets: [shop]}", ["sweep.datasets: 'shop'", "demo"]),
        ("sweep: {feature_types: [semantic]}", ["'semantic'", "categorical", "none"]),
        ("sweep: {hops: [3]}", ["sweep.hops", "1 or 2"]),
        ("sweep: {hops: [yes]}", ["sweep.hops", "not a yes or no"]),
        ("sweep: {sizes: [5%]}", ["sweep.sizes", "'5%'"]),
        ("sweep: {sizes: [25]}", ["sweep.sizes", "10"]),
        ("sweep: {sizes: [.nan]}", ["sweep.sizes"]),
        ("models: {small: {use: mf, factor: 2}}", ["models.small: 'factor'", "factors", "defence"]),
        ("models: {small: {use: mf, factors: 0}}", ["models.small.factors"]),
        ("models: {small: {factors: 2}}", ["models.small.use", "mf"]),
        ("models: {Small: {use: mf}}", ["'Small'", "a-z"]),
        ("models: {profiles: {use: mf}}", ["profiles", "another name"]),
        ("models: {constructor: {use: mf}}", ["constructor", "another name"]),
        ("attacks: {__proto__: {use: random}}", ["__proto__", "another name"]),
        ("models: {a: {use: b}, b: {use: a}}", ["a -> b -> a"]),
        ("models: {a: {use: mf, defence: wall}}", ["models.a.defence: 'wall'", "rdma"]),
        ("models: {a: {use: mf, tune: {factors: [5, -1]}}}", ["models.a.tune.factors"]),
        ("models: {a: {use: mf, tune: {factors: 5}}}", ["models.a.tune.factors", "brackets"]),
        ("models: {a: {use: mf, tune: {factor: [5]}}}", ["models.a.tune: 'factor'", "factors"]),
        ("models: {a: {use: mf, factors: 2, tune: {factors: [5]}}}", ["both set and tuned"]),
        ("models: {a: {use: chiron, starts: 0}}", ["models.a.starts"]),
        ("models: {a: mf}", ["models.a:", "key: value"]),
        ("models: {a: {use: 'absent.py:M'}}", ["models.a.use", "absent.py"]),
        ("attacks: {a: {use: average, intent: boost}}", ["attacks.a.intent", "nuke"]),
        ("detectors: [wall]", ["detectors: 'wall'", "pca"]),
        ("datasets: {d: {rating: r.csv}}", ["datasets.d: 'rating'", "ratings"]),
        ("{datasets: {d: {ratings: no.csv}}, sweep: {datasets: [d]}}", ["datasets.d", "no.csv"]),
        (
            "{datasets: {d: {ratings: clicks.csv}}, sweep: {datasets: [d]}}",
            ["no cell can run", "holds clicks"],
        ),
    ],
)
def test_a_fault_is_named_with_the_valid_choices(text, words):
    with pytest.raises(InputError) as fault:
        plan(text)
    assert [word for word in words if word not in str(fault.value)] == []


def test_cells_that_cannot_apply_are_left_out_with_the_reason():
    planned = plan("""
        datasets: {d: {ratings: clicks.csv}}
        sweep: {datasets: [d], attacks: [random], sizes: [0.1], models: [mf, als]}
    """)
    assert planned.cells == [Cell("d", "none", "0", "random", "0.1", "als")]
    assert [("graph" in line, "holds clicks" in line) for line in planned.left_out_lines()] == [
        (False, True),
        (True, False),
    ]


def test_a_variant_rests_on_another():
    models = plan("""
        models: {mf: {epochs: 3}, small: {use: mf, factors: 2}, tiny: {use: small, factors: 1}}
        sweep: {models: [tiny]}
    """).models
    settings = models["tiny"]["model"]["settings"]
    assert (settings["epochs"], settings["factors"]) == (3, 1)


def test_a_given_value_is_not_tuned():
    models = plan("""
        models: {fixed: {use: chiron, lambda: 0.5}, heir: {use: searched, factors: 7},
                 searched: {use: mf, tune: {factors: [2, 4]}}}
        sweep: {models: [chiron, fixed, searched, heir]}
    """).models
    assert [list(recipe["tune"]) for recipe in models.values()] == [["lambda"], [], ["factors"], []]


def test_a_grid_past_the_limit_is_refused():
    grid = {key: list(range(1, 1001)) for key in ("factors", "epochs", "rate")}
    with pytest.raises(InputError, match=r"models\.a\.tune: 1,000,000,000 combinations"):
        Plan.of({"models": {"a": {"use": "mf", "tune": grid}}})


def test_a_tilde_in_a_folder_is_the_home_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    config = plan("{results: ~/out/, downloads: ~/in}").config
    assert (config.results, config.downloads) == (f"{tmp_path}/out", f"{tmp_path}/in")


def test_a_repeat_differs_only_in_its_seed():
    datasets = plan("""
        seed: 4
        datasets: {d: {ratings: r.csv}, again: {use: d, seed: 5}}
        sweep: {datasets: [d, again]}
    """).datasets
    assert (datasets["d"].settings.seed, datasets["again"].settings.seed) == (4, 5)
    assert datasets["again"].settings.ratings == ["r.csv"]


def test_a_size_has_one_spelling():
    assert [size_text(size) for size in (0.10, 1, 1.0, 1e-5, 10.0, 0)] == [
        *("0.1", "1", "1", "0.00001", "10", "0")
    ]
    assert {cell.size for cell in plan("sweep: {sizes: [1, 1.0, 1e-2]}").cells} == {"1", "0.01"}


def test_repeats_add_datasets_that_differ_only_in_their_seed():
    once, thrice = (Plan.of({"seed": 7, "repeats": count}) for count in (1, 3))
    assert list(thrice.datasets) == ["demo", "demo-repeat2", "demo-repeat3"]
    assert thrice.datasets["demo"].settings == once.datasets["demo"].settings
    assert len({dataset.settings.seed for dataset in thrice.datasets.values()}) == 3
    assert set(repeat_of(thrice).values()) == {"demo"}
    assert len(thrice.cells) == 3 * len(once.cells)
