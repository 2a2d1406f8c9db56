import java.io.ByteArrayInputStream;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.Date;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Timestamp;
import java.sql.Types;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;

/** Checks the JDBC driver on the class path against a URL, with the tables of clients_test.go. */
public class Jdbc {
    public static void main(String[] args) throws Exception {
        try (Connection conn = DriverManager.getConnection(args[0], "root", args[1])) {
            prepared(conn);
            session(conn);
            metadata(conn.getMetaData());
        }
    }

    static void same(Object got, Object want) {
        if (!want.equals(got)) {
            throw new AssertionError("got " + got + "; want " + want);
        }
    }

    /** Returns some columns of each row, apart by spaces. */
    static List<String> lines(ResultSet rows, String... columns) throws SQLException {
        List<String> lines = new ArrayList<>();
        while (rows.next()) {
            List<String> values = new ArrayList<>();
            for (String column : columns) {
                values.add(rows.getString(column));
            }
            lines.add(String.join(" ", values));
        }
        return lines;
    }

    static SQLException failure(Callable<?> action) throws Exception {
        try {
            action.call();
        } catch (SQLException e) {
            return e;
        }
        throw new AssertionError("there was no error");
    }

    static void metadata(DatabaseMetaData meta) throws SQLException {
        same(lines(meta.getCatalogs(), "TABLE_CAT").containsAll(List.of("archive", "default")), true);
        same(lines(meta.getTables("default", null, "%", new String[] {"TABLE"}), "TABLE_NAME"), List.of("orders"));
        same(lines(meta.getTables("default", null, "%", new String[] {"VIEW"}), "TABLE_NAME"), List.of("paid_orders"));
        same(lines(meta.getColumns("default", null, "orders", "%"), "COLUMN_NAME"),
            List.of("id", "status", "amount", "paid", "day", "placed", "weight", "photo", "tags"));
        same(lines(meta.getColumns("default", null, "orders", "amount"), "DATA_TYPE", "COLUMN_SIZE", "DECIMAL_DIGITS", "NULLABLE"),
            List.of(Types.DECIMAL + " 10 2 1"));
        same(lines(meta.getColumns("default", null, "orders", "placed"), "DATA_TYPE"), List.of("" + Types.TIMESTAMP));
        same(lines(meta.getPrimaryKeys("default", null, "orders"), "COLUMN_NAME"), List.of("id"));
        same(lines(meta.getIndexInfo("default", null, "orders", false, true), "COLUMN_NAME"), List.of("id"));
        same(lines(meta.getImportedKeys("default", null, "orders"), "FK_NAME"), List.of());
        same(meta.getSQLKeywords() != null && meta.getDatabaseMajorVersion() == 8, true);
    }

    static void prepared(Connection conn) throws SQLException {
        Timestamp placed = Timestamp.valueOf("2025-09-01 01:02:03.000456");
        String text = "O'B \"木\"\n\\";
        conn.setAutoCommit(false);
        PreparedStatement insert = conn.prepareStatement("INSERT INTO orders VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)");
        for (long id = 10; id < 13; id++) {
            insert.setLong(1, id);
            insert.setString(2, text);
            insert.setBigDecimal(3, new BigDecimal("-0.05"));
            insert.setBoolean(4, true);
            insert.setDate(5, Date.valueOf("2025-09-01"));
            insert.setTimestamp(6, placed);
            insert.setDouble(7, 0.1);
            insert.setBinaryStream(8, new ByteArrayInputStream(new byte[] {0, -1, 39}));
            insert.setNull(9, Types.VARCHAR);
            insert.addBatch();
        }
        insert.executeBatch();
        conn.commit();
        conn.setAutoCommit(true);

        PreparedStatement select = conn.prepareStatement("SELECT * FROM orders WHERE id = ? AND placed = ?");
        select.setFetchSize(1);
        for (long id = 10; id < 13; id++) {
            select.setLong(1, id);
            select.setTimestamp(2, placed);
            ResultSet row = select.executeQuery();
            same(row.next(), true);
            same(List.of(row.getObject(1), row.getObject(2), row.getObject(3), row.getObject(4), row.getObject(5), row.getObject(6), row.getObject(7)),
                List.of(id, text, new BigDecimal("-0.05"), true, Date.valueOf("2025-09-01"), placed, 0.1));
            same(List.of(row.getBytes(8)[1], row.getObject(9) == null), List.of((byte) -1, true));
            same(List.of(row.getMetaData().getPrecision(3), row.getMetaData().getScale(3)), List.of(10, 2));
            same(row.next(), false);
        }
        PreparedStatement delete = conn.prepareStatement("DELETE FROM orders WHERE id >= ?");
        delete.setInt(1, 10);
        same(delete.executeUpdate(), 3);
    }

    static void session(Connection conn) throws Exception {
        same(conn.isValid(60), true);
        Statement statement = conn.createStatement();
        statement.setMaxRows(2);
        same(lines(statement.executeQuery("SELECT id FROM orders ORDER BY id"), "id"), List.of("1", "2"));
        statement.setMaxRows(0);
        SQLException missing = failure(() -> statement.executeQuery("SELECT * FROM missing"));
        same(missing.getErrorCode() + " " + missing.getSQLState(), "1146 42S02");

        // The driver sends KILL QUERY on a second connection.
        statement.setQueryTimeout(1);
        failure(() -> statement.executeQuery("SELECT max(id % 7) FROM range(1000000000000000)"));
        statement.setQueryTimeout(0);
        conn.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
        same(lines(statement.executeQuery("SELECT count(*) AS n FROM orders"), "n"), List.of("3"));
    }
}
