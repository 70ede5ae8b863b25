import json

import numpy as np
import pytest
import shapely

from casecast.domain import limits
from casecast.domain.errors import InvalidInput, TooLarge
from casecast.intake.files import LocationOptions
from casecast.intake.files.locations import read_locations
from tests.shapes import geojson, polygon, square

BOX = polygon(square(0, 0))


def read(file, known=(), **options):
    data = file if isinstance(file, bytes) else file.encode()
    return read_locations(data, LocationOptions(**options), known)


def shape_of(geometry):
    [place], _ = read(geojson(({"id": "a"}, geometry)))
    return shapely.from_wkb(place.shape)


@pytest.mark.parametrize(
    "file",
    [
        "id,name,population\n01,São Paulo,5108468\n02,Acre,733406\n",
        'Estimates\n\nFIPS,State,Pop 2023\n1,São Paulo,"5,108,468"\n2,Acre,"733,406"\nSource: a census\n',
        "Nome;Código;População\r\nSão Paulo;01;5.108.468\r\nAcre;02;733.406\r\n".encode("cp1252"),
        "Place,,People\nid,name,pop\n,-,-\n01,São Paulo,5108468\nid,name,pop\n02,Acre,733406\nTotal,,9\n",
        "Census,,2023\nid,name,pop\n1.0,São Paulo,5108468.0\n2.0,Acre,733406\n,Total,9\nSource:,IBGE\n",
        "id,name,pop 2020,pop 2010\n01,São Paulo,5108468,6000000\n02,Acre,733406,800000\n",
        geojson(
            ({"id": "01", "name": "São Paulo", "pop": 5108468}, BOX),
            ({"id": "02", "name": "Acre", "pop": "733,406"}, BOX),
        ).encode("utf-16"),
        "\ufeff"
        + geojson(
            ({"OBJECTID": 2, "STATE": 1, "NAME": "São Paulo", "POP_EST": 5108468.0, "POP_YEAR": 2023}, BOX),
            ({"OBJECTID": 1, "STATE": 2, "NAME": "Acre", "POP_EST": 733406.0, "POP_YEAR": 2023}, None),
        ),
    ],
)
def test_a_file_as_people_save_it_reads_as_a_clean_one(file):
    places, _ = read(file, ["01", "02", "US"])
    assert [place[:3] for place in places] == [("01", "São Paulo", 5108468), ("02", "Acre", 733406)]


def test_the_ids_are_in_the_column_that_names_the_series_locations():
    file = geojson(({"code": "35", "name": "São Paulo"}, BOX), ({"code": "12", "name": "Acre"}, BOX))
    places, account = read(file, ["sao paulo", "Acre"])
    assert [place.id for place in places] == ["sao paulo", "Acre"]
    assert [notice.code for notice in account.warnings] == ["ids_matched"]
    assert [place.id for place in read(file)[0]] == ["35", "12"]
    assert [place.id for place in read(file, ["Acre"], id_column="code")[0]] == ["35", "12"]


def test_a_mark_is_no_name_and_a_place_is_no_header_or_total():
    places, _ = read("kod,nazwa,n\n1,Nome,5\n2,#N/A,6\n3,Nan,7\nALL,Allier,8\n", ["ALL"], name_column="nazwa")
    assert [place.name for place in places] == ["Nome", None, "Nan", "Allier"]


@pytest.mark.parametrize("header", ["Population (thousands)", "POPESTIMATE2023"])
def test_a_column_that_may_be_a_population_is_offered(header):
    file = f"id,name,{header}\n01,North,5108.4\n"
    [place], account = read(file)
    assert (place.population, [notice.code for notice in account.warnings]) == (None, ["population_column"])
    assert read(file, population_column=header)[0][0].population == 5108


def test_two_ids_that_look_alike_stay_two():
    places, _ = read("id,name\n1,North\n01,South\n", ["01"])
    assert [place.id for place in places] == ["1", "01"]


def test_features_of_one_place_are_joined():
    [place], _ = read(geojson(*[({"name": "Isles"}, polygon(square(x, 0))) for x in (0, 5)]))
    assert shapely.from_wkb(place.shape).area == 2


def test_a_detailed_shape_is_simplified_and_keeps_its_hole():
    turns = np.linspace(0, 2 * np.pi, 50_000)
    shape = shape_of(polygon(np.c_[np.cos(turns), np.sin(turns), turns].tolist(), square(0, 0, 0.5)))
    assert shapely.get_num_coordinates(shape) < 200
    assert shape.area == pytest.approx(np.pi - 0.25, rel=0.005)


def test_a_ring_across_the_antimeridian_goes_the_short_way():
    ring = [[179, -17], [-179, -17], [-179, -16], [179, -16], [179, -17]]
    shape = shape_of(polygon(ring, square(-179.8, -16.8, 0.5)))
    assert (shape.is_valid, shape.area) == (True, pytest.approx(1.75))


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (geojson(({"id": "a"}, polygon(square(530_000, 180_000, 900)))), "EPSG:4326"),
        (geojson(({"id": "a"}, polygon(square(1, 103)))), "longitude first"),
        (geojson(({"id": "a"}, polygon(square(float("nan"), 0)))), "not a longitude"),
        (geojson(({"id": "a"}, {"type": "Point", "coordinates": [1, 2]})), "needs outlines"),
        (geojson(({"id": "a"}, {"type": "MultiPolygon", "coordinates": [square(0, 0)]})), "not a list of"),
        (geojson(({"id": "a"}, polygon([[0, 0], ["1", 1], [1, 0]]))), "not a list of"),
        (geojson(({"id": "a"}, polygon([[0, 0], [1, 0], [0, 0]]))), "no area"),
        (geojson(({"id": "a"}, polygon())), "no area"),
        (geojson(({"id": "a"}, "POLYGON")), "not a GeoJSON Polygon"),
        (geojson(({"id": "a"}, BOX))[:-9], "not valid JSON"),
        (geojson(({}, BOX)), "id_column="),
        (geojson(({"id": "a"}, BOX), ({"id": None}, BOX)), "Row 2.*is blank"),
        (geojson(), "no features"),
        (json.dumps({"type": "Topology", "arcs": []}), "TopoJSON"),
        (b"\0\0\x27\x0a" + bytes(100), "shapefile"),
        ("id,name\n01,North\n01,South\n", "Row 3.*also in row 2"),
        ("id,name,population\n01,North,1,200\n02,South,300\n", "Row 2.*quotes"),
        ("id,colour\n01,red\n", "no names or populations"),
        ("", "needs a header"),
        ("id,name\nTotal,7\n", "needs a header"),
        ("01,North,500\n02,South,300\n", "Row 1.*not a header"),
        ("id,population\n01,5108.468\n02,733.4\n", "Row 2.*not thousands"),
        ("id,name,population\n01,North,5.1 million\n", "Row 2.*in full"),
        (geojson(({"id": "a", "population": "5.108"}, BOX)), "not a whole number"),
        ("var states = " + geojson(({"id": "a"}, BOX)), "not valid JSON.*line 1"),
    ],
)
def test_a_refusal_names_its_cause(file, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(file)


def test_too_many_points_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_SHAPE_POINTS", 8)
    with pytest.raises(TooLarge, match="8 points"):
        read(geojson(({"id": "a"}, BOX)))
