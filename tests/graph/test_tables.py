import numpy as np
import pytest

from shillbench.core.errors import InputError
from shillbench.graph.coverage import coverage
from shillbench.graph.settings import FeatureRules, GraphSource
from shillbench.graph.sources.attributes import read_attributes
from shillbench.graph.sources.feature_map import read_feature_map
from shillbench.graph.sources.mapping import read_mapping
from tests.samples import real

RATED = {"1", "2", "3", "x7"}
LINKS = {"1": {"http://x/a", "http://x/b"}, "2": {"http://x/Paris,_Texas"}}
SUBJECT = "<http://purl.org/dc/terms/subject>"


def mapping(path, rated, **settings):
    return read_mapping(GraphSource(mapping=path, **settings), rated)


def attributes(path, rated, **settings):
    return read_attributes(GraphSource.parse({"attributes": path, **settings}, "shop"), rated)


@pytest.mark.parametrize(
    "text",
    [
        "1\thttp://x/a\n2\thttp://x/Paris,_Texas\n1\thttp://x/b\n9\thttp://x/unrated\n",
        '\ufeffitem,uri\r\n1,http://x/a\r\n\r\n2,"http://x/Paris,_Texas"\r\n1,http://x/b\r\n3,\r\n',
        "Our films\n\nfilm;link\n 1 ; http://x/a\n2;http://x/Paris,_Texas\n1;http://x/b\n3;NA\n",
        "1\tA\thttp://x/a\n2\tP\thttp://x/Paris,_Texas\n1\thttp://x/b\n3\tUnlinked\t\n",
        '1,A, The,http://x/a\n2,P,"http://x/Paris,_Texas"\n1,B,http://x/b\n',
        "1 <http://x/a>\n2 <http://x/Paris,_Texas>\n1 <http://x/b>\n",
        ',ref,link\n1,2,"http://x/Paris,_Texas"\n2,1,http://x/a\n3,1,http://x/b\n',
        "entity\titem_id\nhttp://x/a\t1\nhttp://x/Paris,_Texas\t2\nhttp://x/b\t1\n",
        "item\tentity\tscore\n1\thttp://x/a\t1\n2\thttp://x/Paris,_Texas\t1\n1\thttp://x/b\t.5\n",
    ],
)
def test_mappings_as_people_save_them(write, text):
    assert mapping(write("m.csv", text), RATED) == LINKS


def test_a_first_row_that_looks_like_a_header_is_read(write):
    path = write("m.tsv", "x7\tm.07\n1\tm.01\n2\tm.02\n")
    assert mapping(path, RATED).keys() == {"x7", "1", "2"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,http://x/a\n3,http://x/c\n2,http://x/Paris,_Texas\n", "line 3: .* in quotes"),
        ("item,uri\n1,http://x/a\n2,http://x/Paris,_Texas\n", "line 3: .* in quotes"),
        ("8\thttp://x/a\n9\thttp://x/b\n", r"no row describes a rated item.*'8'.*'1'"),
        ("1\t\n2\t\n9\thttp://x/b\n", "no rated item has an entity"),
    ],
)
def test_ambiguous_mappings_are_refused(write, text, message):
    with pytest.raises(InputError, match=message):
        mapping(write("m.csv", text), RATED)


@pytest.mark.parametrize(
    ("rated", "saved"), [("1612", "1,612"), ("1612", "1612.0"), ("0140", "140"), ("1000", "1.000")]
)
def test_an_id_that_a_spreadsheet_changed_is_named(write, rated, saved):
    rows = f"5\thttp://x/a\n{saved}\thttp://x/b\n"
    with pytest.raises(InputError, match=f"line 2: the item '{saved}' is '{rated}' .*`numeric_ids"):
        mapping(write("m.tsv", rows), {"5", rated})
    linked = mapping(write("m.tsv", rows), {"5", rated}, numeric_ids=True)
    assert linked == {"5": {"http://x/a"}, rated: {"http://x/b"}}
    both = write("both.tsv", f"{rows}{rated}\thttp://x/c\n")
    assert mapping(both, {"5", rated})[rated] == {"http://x/c"}


def test_numeric_ids_hold_for_every_table(read, write):
    for settings in (
        {"graph": write("kg.txt", "140 0 7\n34X 0 7\n"), "mapping": []},
        {"attributes": write("items.csv", "id,genre\n140,noir\n34X,noir\n")},
        {
            "feature_map": write("map.tsv", "140\t7\n34X\t7\n"),
            "feature_names": write("f.tsv", "7\t<p><o>\n"),
        },
    ):
        with pytest.raises(InputError, match="numeric_ids: true"):
            read(["0140", "34X"], **settings)
        graph = read(["0140", "34X"], numeric_ids=True, **settings)
        assert graph.described().tolist() == ["0140", "34X"]


def test_a_full_width_id_is_not_dropped_beside_the_items_other_rows(read, write):
    path = write("items.csv", "id,genre\n12,noir\n\uff11\uff12,crime\n13,noir\n")
    with pytest.raises(InputError, match=r"line 3: .*`numeric_ids"):
        read(["12", "13"], attributes=path)
    assert len(read(["12", "13"], attributes=path, numeric_ids=True).first) == 3


def test_numeric_ids_do_not_join_two_rated_items(write):
    with pytest.raises(InputError, match="'007' and '7' are the same number"):
        mapping(write("m.tsv", "7\thttp://x/a\n"), {"007", "7"}, numeric_ids=True)


def test_all_sources_end_in_the_same_triples(read, write, content):
    facts = [("1", "noir"), ("1", "old"), ("2", "noir")]
    triples = "".join(f"<http://x/{i}> {SUBJECT} <http://x/{o}> .\n" for i, o in facts)
    kg = "".join(f"m.{i}\t{SUBJECT[1:-1]}\tm.{o}\n" for i, o in facts)
    expected = content(read("12", graph=write("g.nt", triples)))
    for settings in (
        {
            "mapping": write("g.link", "item_id:token\tentity_id:token\n1\tm.1\n2\tm.2\n"),
            "graph": write("g.kg", "head_id:token\trelation_id:token\ttail_id:token\n" + kg),
        },
        {
            "feature_map": write("map.tsv", "2\t7\n1\t7\t8\n"),
            "feature_names": write("f.tsv", f'7\t{SUBJECT}<"noir\nor so>\n8\t{SUBJECT}<old>\n'),
        },
        {"attributes": write("items.csv", "id,dcterms:subject\n1,noir|old\n2,noir\n")},
    ):
        assert content(read("12", **settings)) == expected


def test_a_kg_has_two_hops_and_freebases_types(read, write):
    rows = ["tail_id:token head_id:token relation_id:token"]
    rows += [f"m.{o} m.{s} film.film.{p}" for s, p, o in [(1, "genre", 5), (2, "genre", 5)]]
    rows += ["m.1 m.5 film.film_genre.films_in_this_genre"]
    graph = read(
        "12", graph=write("g.kg", "\n".join(rows)), mapping=write("g.link", "1 m.1\n2 m.2\n")
    )
    rows = coverage(graph, graph.items, FeatureRules())["features"]
    assert [row["features_kept"] for row in rows] == [1, 1, 0, 0, 0, 0, 1, 2]


def test_a_short_row_in_a_kg_is_named(read, write):
    with pytest.raises(InputError, match=r"g\.kg, line 2: expected a head"):
        read("a", graph=write("g.kg", "a\tp\to\nb\tp\nc\tp\to\n"))


def test_short_first_rows_of_a_feature_map_are_not_titles(write):
    names = write("f.tsv", "".join(f"{n}\t<http://x/p><{n}>\n" for n in range(9)))
    long = "\t".join(map(str, range(9)))
    path = write("map.tsv", f"1\t0\n2\t{long}\n3\t{long}\n")
    facts = read_feature_map(path, names, GraphSource(), RATED)
    assert {item: len(held) for item, held in facts.items()} == {"1": 1, "2": 9, "3": 9}


def test_a_feature_without_a_name_is_refused(write):
    names, path = write("f.tsv", "0\t<p><o>\n"), write("map.tsv", "1\t0\n2\t0\t5\n")
    with pytest.raises(InputError, match=r"map\.tsv, line 2: .* no line `5 "):
        read_feature_map(path, names, GraphSource(), RATED)


@pytest.mark.parametrize(
    "text",
    [
        'movieId,Genres,year\n1,"Noir|Old",1950\n2,Noir,\n3,(no genres listed),N/A\n',
        "Our films\n\nsku;Genres;year\n1; Noir | Old ;1950\n;;\n2;Noir;\n3;;\n",
        "Genres,year,item_id\nNoir,1950,1\nOld,1950,1\nNoir,,2\n,,3\n",
        "year,GENRES,sku\n1950,NOIR|\uff2fld,1\n,noir.\xa0,2\nnull,,3\n",
        ",id,Genres,year\n3,1,Noir|Old,1950\n1,2,Noir,\n2,3,,\n",
        "Products,May,all\nid,Genres,year\n3,,\n1,Noir|Old,1950\n2,Noir,\n",
        "Exported,2024,5\nid,Genres,year\n1,Noir|Old,1950\n2,Noir,?\n3,-,None\n",
        "item_id:token\tGenres:token_seq\tyear:token\n1\tNoir Old\t1950\n2\tNoir\t\n3\t\t\n",
    ],
)
def test_attribute_tables_as_people_save_them(write, text):
    assert attributes(write("items.csv", text), RATED) == {
        "1": {("genres", '"noir"'), ("genres", '"old"'), ("year", '"1950"')},
        "2": {("genres", '"noir"')},
        "3": set(),
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,Noir\n2,Old\n3,Noir\n", "there is no header.*'Noir'.*all 2 .*`attribute_columns"),
        ("x9,Noir\nx8,Old\nx7,Noir\n", "there is no header"),
        ("B00X91,Noir\nx7,Old\n", "there is no header"),
        ("9,Noir\n2,Old\n3,Noir\n", "there is no header"),
        ("row,product_id,genre\n1,02,Noir\n2,01,Old\n", "line 3: the item '01' is '1'"),
        ("id,title,genre\n1,A,Noir\n2,Paris, Texas,Old\n3,B,Old\n", "line 3: .* in quotes"),
    ],
)
def test_ambiguous_attribute_tables_are_refused(write, text, message):
    with pytest.raises(InputError, match=message):
        attributes(write("items.csv", text), RATED)


@pytest.mark.parametrize(
    "text",
    [
        "id,product_id,genre\n1,2,book\n2,3,game\n3,1,app\n",
        "rank,id,genre\n1,2,book\n2,3,game\n3,1,app\n",
        "id,sku,genre\n2,A,book\n3,B,game\n1,C,app\n",
        "code,isbn,genre\n2,1,book\n3,88,game\n1,99,app\n",
        "name,id,kind,genre\nA,x7,app,app\nA,2,book,book\nB,3,game,game\nC,1,app,app\n",
    ],
)
def test_attributes_go_to_the_items_that_the_ratings_mean(write, text):
    found = attributes(write("items.csv", text), RATED)
    assert [dict(found[item])["genre"] for item in "123"] == ['"app"', '"book"', '"game"']


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("1::Heat, The (1995)::Noir|Old\n2::Up::Noir\n9::Ran::Old\n", ["id", "", "genres"]),
        ("1|Noir\n1|Old\n2|Noir\n", ["film", "Genres"]),
        ("Noir\t1\nOld\t1\nNoir\t2\n", ["genres", "item_id"]),
        ("Our films\n\nfilm;kind\n1;Noir|Old\n2;Noir\n9;Old\n", ["id", "genres"]),
        (",,1,Noir|Old\n,,2,Noir\n", ["id", "genres"]),
    ],
)
def test_a_setting_names_the_columns_of_attributes(write, text, names):
    assert attributes(write("movies.dat", text), RATED, attribute_columns=names) == {
        "1": {("genres", '"noir"'), ("genres", '"old"')},
        "2": {("genres", '"noir"')},
    }


def test_each_attribute_table_may_have_its_own_names(write):
    paths = [write("a.dat", "x7::Noir\n1::Old\n"), write("b.csv", "id,year\nx7,1950\n")]
    found = attributes(paths, RATED, attribute_columns=[["id", "genre"], []])
    assert found["x7"] == {("genre", '"noir"'), ("year", '"1950"')}


@pytest.mark.parametrize("names", [["id", "genres"], ["id", "title", "year", "genres"]])
def test_names_must_be_as_many_as_the_columns(write, names):
    with pytest.raises(InputError, match=r"attribute_columns: it has . names.*'Heat'"):
        attributes(write("m.dat", "1::Heat::Noir\n2::Up::Old\n"), RATED, attribute_columns=names)


def test_a_row_of_categories_is_not_the_header(write):
    path = write("items.csv", "sku,type,genre\nA,book,game\nB,app,game\n")
    assert ("type", '"book"') in attributes(path, {"A", "B"})["A"]


def test_attributes_join_a_graph_which_replaces_a_feature_map(read, write):
    graph = read(
        "12",
        graph=write("g.nt", "<http://x/1> <http://x/p> <http://x/o> .\n"),
        attributes=write("items.csv", "id,colour\n1,red\n2,red\n"),
        feature_map="not read",
        feature_names="not read",
    )
    assert (graph.predicates.tolist(), len(graph.first)) == (["colour", "http://x/p"], 3)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"graph": "g.nt"}, "need a `mapping`"),
        ({"graph": ["kg.txt", "g.nt"]}, "need a `mapping`"),
        ({"graph": "kg.txt", "graph_columns": ["head", "tail"]}, "once each"),
        ({"attribute_columns": ["id", "genre"]}, "needs `attributes`"),
        ({"attributes": "a", "attribute_columns": [["id"], ["id"]]}, "one for each"),
        ({"attributes": "a", "attribute_columns": ["", ""]}, "must name the id"),
        ({"feature_map": "map.tsv"}, "needs `feature_names`"),
        ({"mapping": "m", "endpoint": "example.org/sparql"}, "starts with http"),
        ({"mapping": "m", "endpoint": "http://127.0.0.1", "snapshot": "../up"}, "snapshot"),
    ],
)
def test_incomplete_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        GraphSource.parse(settings, "datasets.shop")


def test_movielens_genres(read):
    path = real("ml-latest-small/movies.csv")
    items = [line.split(",")[0] for line in path.read_text().splitlines()[1:]]
    rows = coverage(read(items, attributes=str(path)), np.array(items), FeatureRules())["features"]
    assert [row["features_kept"] for row in rows] == [19, 19, 0, 0, 0, 0, 19, 19]


def test_a_real_feature_map_loses_no_entry(read):
    path, names = real("ml-1m-categories/map.tsv"), real("ml-1m-categories/features.tsv")
    rows = [line.split() for line in path.read_text().splitlines()]
    graph = read([row[0] for row in rows], feature_map=str(path), feature_names=str(names))
    assert len(graph.first) == sum(len(set(row[1:])) for row in rows)
