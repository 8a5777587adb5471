"""Asks three questions of 500,000 URLs: through `serve`, and of the same rows in SQLite and in DuckDB."""

import json
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import duckdb
from measure import Targets, peak_megabytes
from server import Served, served

URLS = 500_000
ROUNDS = 21
CACHED_TARGET = 2
FIRST_QUERY_TARGET = 25
CELL = "segment = '/*/products/' AND cause = 'noindex'"
# Each question's route, and the SQL that answers it. An engine gives a page and its total in two statements.
QUESTIONS = {
    "top 100 with the total": (
        "urls?segment=/*/products/&cause=noindex&sort=-clicks",
        [
            f"SELECT * FROM urls WHERE {CELL} ORDER BY clicks DESC, url LIMIT 100",
            f"SELECT count(*) FROM urls WHERE {CELL}",
        ],
    ),
    "search that matches nothing": (
        "urls?q=no-such-page",
        ["SELECT * FROM urls WHERE url LIKE '%no-such-page%' LIMIT 100"],
    ),
    "breakdown": (
        "breakdown?by=segment,cause",
        ["SELECT segment, cause, count(*), sum(clicks), sum(impressions) FROM urls GROUP BY segment, cause"],
    ),
}
COLUMNS = "url TEXT, segment TEXT, cause TEXT, clicks INTEGER, impressions INTEGER"
Rows = list[tuple[object, ...]]
Engine = Callable[[str], Rows]


def engines(listing: str, folder: str) -> tuple[Engine, Engine]:
    rows = []
    for line in listing.splitlines():
        url, cause, clicks, impressions = line.split("\t")
        rows.append((url, f"/*/{url.split('/')[4]}/", cause, int(clicks), int(impressions)))
    lite = sqlite3.connect(":memory:")
    lite.execute(f"CREATE TABLE urls ({COLUMNS})")
    lite.executemany("INSERT INTO urls VALUES (?, ?, ?, ?, ?)", rows)
    file = Path(folder) / "urls.csv"
    file.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    duck = duckdb.connect(config={"autoinstall_known_extensions": False})
    duck.execute(f"CREATE TABLE urls ({COLUMNS})")
    duck.execute(f"COPY urls FROM '{file}' (HEADER false)")
    return (lambda sql: lite.execute(sql).fetchall()), (lambda sql: duck.execute(sql).fetchall())


def milliseconds(engine: Engine, statements: list[str]) -> float:
    start = time.perf_counter()
    for statement in statements:
        engine(statement)
    return (time.perf_counter() - start) * 1000


def check_answers(server: Served, sqlite: Engine) -> None:
    top, search, breakdown = (
        json.loads(server.request("GET", f"/v1/sites/s/{path}")) for path, _ in QUESTIONS.values()
    )
    (page, total), (matches,), (groups,) = (map(sqlite, statements) for _, statements in QUESTIONS.values())
    assert [item["url"] for item in top["items"]] == [row[0] for row in page]
    assert [(top["total"],)] == total
    assert search["items"] == matches == []
    fields = ["segment", "cause", "urls", "clicks", "impressions"]
    assert sorted(tuple(item[field] for field in fields) for item in breakdown["items"]) == sorted(groups)


def main(binaries: str, folder: str) -> None:
    data = f"{folder}/data"
    fill = [f"{binaries}/bench", "shop", data, str(URLS)]
    sqlite, duck = engines(subprocess.run(fill, stdout=subprocess.PIPE, text=True, check=True).stdout, folder)
    first_queries = []
    for _ in range(3):
        with served(f"{binaries}/indexwatch", data, "--no-schedule") as server:
            first_queries.append(server.milliseconds(f"/v1/sites/s/{QUESTIONS['breakdown'][0]}"))
    targets = Targets()
    with served(f"{binaries}/indexwatch", data, "--no-schedule") as server:
        check_answers(server, sqlite)
        for name, (path, statements) in QUESTIONS.items():
            # In turns, so that all three meet the same noise.
            rounds = [
                (
                    server.milliseconds(f"/v1/sites/s/{path}"),
                    milliseconds(sqlite, statements),
                    milliseconds(duck, statements),
                )
                for _ in range(ROUNDS)
            ]
            ours, in_sqlite, in_duck = map(median, zip(*rounds, strict=True))
            ratio = ours / in_sqlite
            print(f"{name}: {ours:.1f} ms; SQLite {in_sqlite:.1f} ms, {ratio:.2f} times; DuckDB {in_duck:.1f} ms")
            targets.at_most(f"{name} against SQLite", ratio, CACHED_TARGET)
        print(f"peak memory of serve: {peak_megabytes(server.pid):.0f} MB")
    first = median(first_queries)
    print(f"first query of a new process: {first:.0f} ms, {first / in_sqlite:.1f} times SQLite's breakdown")
    print(f"SQLite {sqlite3.sqlite_version}, DuckDB {duckdb.__version__}")
    targets.at_most("the first query against SQLite's breakdown", first / in_sqlite, FIRST_QUERY_TARGET)
    targets.conclude()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], scratch)
