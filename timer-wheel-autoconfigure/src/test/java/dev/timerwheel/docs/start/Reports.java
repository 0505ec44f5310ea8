package dev.timerwheel.docs.start;

import dev.timerwheel.WheelTimeout;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@RestController
class Reports {

    private final JdbcClient jdbc;

    Reports(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    @GetMapping("/report")
    @WheelTimeout("1s")
    public long report(@RequestParam long rows) {
        return jdbc.sql("select count(*) from system_range(1, ?) where mod(x, 7) = 0")
                .param(rows)
                .query(Long.class)
                .single();
    }
}
