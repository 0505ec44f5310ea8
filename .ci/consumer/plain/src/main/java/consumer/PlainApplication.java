package consumer;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.springframework.util.Assert.state;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.WheelTimeoutException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;
import org.springframework.util.ClassUtils;

/** The starter alone, with no web stack. It checks itself, and exits with a failure if something is wrong. */
@SpringBootApplication
@EnableScheduling
public class PlainApplication {

    private final CompletableFuture<String> scheduledOn = new CompletableFuture<>();

    public static void main(String[] args) throws Exception {
        state(SpringBootVersion.getVersion().equals(System.getProperty("expected.boot")), "Wrong version of Boot");
        state(!ClassUtils.isPresent("org.springframework.http.HttpStatus", null), "The starter brought a web stack");
        try (ConfigurableApplicationContext context = SpringApplication.run(PlainApplication.class, args)) {
            Work work = context.getBean(Work.class);
            String answer = work.blocking();
            state(answer.equals("Work.blocking: InterruptedException"), answer);

            Throwable failure = work.future().handle((value, e) -> e).get(30, SECONDS);
            state(failure instanceof WheelTimeoutException, "The future ended with " + failure);

            context.getBean(TimerTemplate.class).after(Duration.ofMillis(10)).get(30, SECONDS);

            String thread = context.getBean(PlainApplication.class).scheduledOn.get(30, SECONDS);
            state(thread.startsWith("timer-wheel-"), "@Scheduled ran on " + thread);
        }
    }

    @Scheduled(fixedRate = 10, scheduler = "timerWheelTaskScheduler")
    void tick() {
        scheduledOn.complete(Thread.currentThread().getName());
    }

    @Component
    static class Work {

        @WheelTimeout(value = "200ms", fallback = "stopped")
        public String blocking() throws InterruptedException {
            Thread.sleep(60_000);
            return "The work was not stopped";
        }

        String stopped(WheelTimeoutException e) {
            return e.getName() + ": " + e.getCause().getClass().getSimpleName();
        }

        @WheelTimeout("200ms")
        public CompletableFuture<String> future() {
            return new CompletableFuture<>();
        }
    }
}
