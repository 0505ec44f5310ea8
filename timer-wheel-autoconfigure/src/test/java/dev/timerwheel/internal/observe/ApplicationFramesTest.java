package dev.timerwheel.internal.observe;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ApplicationFramesTest {

    private static final List<String> STACK = List.of(
            "java.net.Socket",
            "org.postgresql.Driver",
            "io.github.resilience4j.Retry",
            "com.acme.shop.$Proxy194",
            "com.acme.payments.Payments",
            "dev.timerwheel.internal.method.BlockingMethod",
            "com.acme.shop.Orders$$SpringCGLIB$$0",
            "io.github.ada.shop.Orders",
            "com.acme.shop.Orders");

    @Test
    void keepsTheFramesOfWhoeverOwnsTheApplicationsPackage() {
        assertThat(frames("com.acme.shop", STACK))
                .containsExactly("com.acme.payments.Payments.run(A.java:1)", "com.acme.shop.Orders.run(A.java:1)");
        assertThat(frames("io.github.ada.shop", STACK)).containsExactly("io.github.ada.shop.Orders.run(A.java:1)");
    }

    @Test
    void withoutSuchAFrameItKeepsThoseOfLibraries() {
        assertThat(frames("shop", STACK)).hasSize(5).startsWith("org.postgresql.Driver.run(A.java:1)");
    }

    @Test
    void keepsEightAtMost() {
        assertThat(frames("shop", Collections.nCopies(100, "shop.Orders"))).hasSize(8);
    }

    private static List<String> frames(String applicationPackage, List<String> classes) {
        Stream<StackTraceElement> stack =
                classes.stream().map(name -> new StackTraceElement("app", "shop", "1", name, "run", "A.java", 1));
        return new ApplicationFrames(List.of(applicationPackage)).of(stack.toArray(StackTraceElement[]::new));
    }
}
