package dev.timerwheel.internal.observe;

import dev.timerwheel.internal.loop.LoopSnapshot;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A wheel's health, in terms of neither Boot 3's nor Boot 4's health API. A stopped wheel is up. */
public record WheelHealth(String status, Map<String, Object> details) {

    public static WheelHealth of(LoopWatch watch) {
        List<String> problems = new ArrayList<>();
        if (watch.wheel().isClosed()) {
            problems.add("The wheel is closed");
        }
        for (LoopSnapshot loop : watch.inspectAll()) {
            String context = "Context " + loop.id() + " (" + loop.name() + ")";
            if (loop.dead()) {
                problems.add(context + " has no live loop");
            } else if (watch.isTooFarBehind(loop)) {
                problems.add(context + " is " + loop.behindMillis() + " ms behind");
            }
        }
        Map<String, Object> details = new LinkedHashMap<>();
        details.put("running", watch.wheel().isRunning());
        details.put("maxLagMillis", watch.maxLagMillis());
        if (!problems.isEmpty()) {
            details.put("problems", problems);
        }
        return new WheelHealth(problems.isEmpty() ? "UP" : "DOWN", details);
    }
}
