"""Answers queries with DuckDB.

Standard input is {"setup": [statements], "queries": [queries]}. Each query gives a line of JSON on standard output:
{"rows": [...]}, each row as its values apart by |, or {"error": "..."}.
"""

import json
import sys

import duckdb


def spell(value: object) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        raise TypeError("the result holds a double, which engines may round differently")
    return str(value)


def answer(connection: duckdb.DuckDBPyConnection, query: str) -> dict[str, object]:
    try:
        return {"rows": ["|".join(map(spell, row)) for row in connection.execute(query).fetchall()]}
    except (duckdb.Error, TypeError) as error:
        return {"error": str(error)}


def main() -> None:
    request = json.load(sys.stdin.buffer)
    with duckdb.connect(config={"threads": 1}) as connection:
        for statement in request["setup"]:
            connection.execute(statement)
        for query in request["queries"]:
            print(json.dumps(answer(connection, query)), flush=True)


if __name__ == "__main__":
    main()
