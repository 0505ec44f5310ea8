package dev.timerwheel.internal.client;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.NullAndEmptySource;
import org.junit.jupiter.params.provider.ValueSource;

class SqlTextTest {

    @ParameterizedTest
    @ValueSource(
            strings = {
                "select 1",
                "  /* load Order */ -- it's a comment\n SELECT o1_0.id, o1_0.updated_at FROM orders o1_0 where id in (?, ?);",
                "(select a from t) union (select a from u)",
                "select count(*), coalesce(sum(price), 0)::numeric(10, 2) from orders where not (a or b)",
                "select * from orders where note = 'insert into; debit(1)' and name like ? escape '\\'",
                "select \"update\", `delete` from t where a = 'it''s'",
                "select * from orders where id = ? for update skip locked",
                "select * from orders for no key update",
                "with recursive tree(id) as (select 1) select * from tree join (values (1)) v(id) using (id)",
                "select nextval('orders_seq')",
                "select pg_sleep(10)",
                "show transaction_isolation"
            })
    void queryThatChangesNothingIsARead(String sql) {
        assertThat(SqlText.isRead(sql)).isTrue();
    }

    @ParameterizedTest
    @NullAndEmptySource
    @ValueSource(
            strings = {
                "insert into orders values (1) returning id",
                "/* select */ update orders set paid = true",
                "with moved as (delete from orders returning *) select * from moved",
                "with a as (select 1) update orders set paid = true",
                "select * from final table (insert into orders values (1))",
                "select * into archive from orders",
                "select debit(1, 100)",
                "select * from billing.lower (1)",
                "select \"debit\"(1)",
                "select count(debit(1))",
                "select 1; truncate orders",
                "select 1 /*! , debit(1) */",
                "select 'it\\'s', debit(1)",
                "explain analyze delete from orders",
                "select set_config('role', 'admin', true)",
                "call settle()",
                "{? = call total()}",
                "set search_path to other",
                "selected"
            })
    void anythingElseMayWrite(String sql) {
        assertThat(SqlText.isRead(sql)).isFalse();
    }
}
