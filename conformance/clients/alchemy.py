"""Checks PyMySQL, SQLAlchemy and pandas against the server on a port of loopback, with the tables of clients_test.go."""

import sys
import warnings
from datetime import date, datetime
from decimal import Decimal

import pandas  # type: ignore[import-untyped]
import sqlalchemy as sa


def same(got: object, want: object) -> None:
    assert got == want, f"got {got!r}; want {want!r}"


def reflection(engine: sa.Engine) -> None:
    inspector = sa.inspect(engine)
    assert {"archive", "default"} <= set(inspector.get_schema_names())
    same(inspector.get_table_names(), ["orders"])
    same(inspector.get_view_names(), ["paid_orders"])
    same([inspector.has_table("orders"), inspector.has_table("missing")], [True, False])
    same(inspector.get_pk_constraint("orders")["constrained_columns"], ["id"])
    same([column["name"] for column in inspector.get_columns("paid_orders")], ["id"])
    kinds = [sa.BigInteger, sa.String, sa.Numeric, sa.Integer, sa.Date, sa.DateTime, sa.Float, object, sa.JSON]
    for column, kind in zip(inspector.get_columns("orders"), kinds, strict=True):
        assert isinstance(column["type"], kind), column

    orders = sa.Table("orders", sa.MetaData(), autoload_with=engine)
    with engine.connect() as conn:
        row = conn.execute(sa.select(orders).where(orders.c.amount > Decimal("100.5"))).one()
        placed = datetime.fromisoformat("2025-07-17 19:50:00.123456")
        same(tuple(row), (1, "PAID", Decimal("120.50"), 1, date(2025, 7, 17), placed, 0.5, b"\x00\xff", ["木"]))
        same(conn.scalars(sa.select(orders.c.id).order_by(orders.c.id).offset(1).limit(1)).all(), [2])
        conn.execute(orders.delete())
        conn.rollback()
        same(conn.scalar(sa.select(sa.func.count()).select_from(orders)), 3)


def frames(engine: sa.Engine) -> None:
    by_month = pandas.read_sql("SELECT month(day) AS m, sum(amount) AS total FROM orders GROUP BY 1 ORDER BY 1", engine)
    same(by_month.to_dict("list"), {"m": [7, 8], "total": [120.5, 81.0]})
    same(sorted(pandas.read_sql_table("orders", engine)["status"]), ["NEW", "NEW", "PAID"])

    times = pandas.to_datetime(["2025-07-17 19:50:00", "1969-01-01 00:00:00"])
    frame = pandas.DataFrame({"n": [1, 2], "s": ['O\'B "x"\n\\', "木"], "x": [0.1, 1e300], "b": [True, False], "t": times})
    frame.to_sql("frame", engine, index=False)
    same(pandas.read_sql("SELECT * FROM frame ORDER BY n", engine).to_dict("list"), frame.to_dict("list"))
    frame.to_sql("frame", engine, if_exists="replace")
    same(sorted(pandas.read_sql_table("frame", engine)["index"]), [0, 1])


if __name__ == "__main__":
    # SQLAlchemy only warns of a type or a line of SHOW CREATE TABLE that it does not know.
    warnings.simplefilter("error", sa.exc.SAWarning)
    port, password = sys.argv[1:]
    server = sa.create_engine(f"mysql+pymysql://root:{password}@127.0.0.1:{port}/default", pool_pre_ping=True)
    reflection(server)
    frames(server)
