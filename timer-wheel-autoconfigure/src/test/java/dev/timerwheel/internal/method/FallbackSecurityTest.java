package dev.timerwheel.internal.method;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.core.task.SyncTaskExecutor;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.security.access.AccessDeniedException;
import org.springframework.security.access.prepost.PostAuthorize;
import org.springframework.security.access.prepost.PostFilter;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.authorization.method.AuthorizeReturnObject;
import org.springframework.security.config.annotation.method.configuration.EnableMethodSecurity;
import org.springframework.security.config.annotation.method.configuration.EnableReactiveMethodSecurity;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.ReactiveSecurityContextHolder;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Alice calls methods whose fallbacks know Bob's documents too. It also runs on Boot 4. */
class FallbackSecurityTest {

    private static final Authentication ALICE = new TestingAuthenticationToken("alice", "", "ROLE_USER");
    private static final Duration LIMIT = Duration.ofMillis(100);

    private VirtualTime time;

    /** The transaction is outside the checks, as Spring Security advises, and so is the limit. */
    @EnableAsync
    @EnableMethodSecurity
    @EnableTransactionManagement(order = 0)
    static class Blocking {

        @Bean
        SyncTaskExecutor taskExecutor() {
            return new SyncTaskExecutor();
        }

        @Bean
        JdbcTransactionManager transactionManager() {
            return new JdbcTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:documents"));
        }
    }

    @EnableReactiveMethodSecurity
    static class Reactive {}

    public static class Secret {

        @PreAuthorize("hasRole('ADMIN')")
        public String text() {
            return "secret";
        }
    }

    static class Documents {

        @Autowired
        private VirtualTime time;

        @PostFilter("filterObject == authentication.name")
        @WheelTimeout(value = "100ms", fallback = "everyone")
        List<String> all() {
            time.advance(LIMIT);
            return new ArrayList<>();
        }

        @Transactional
        @PostAuthorize("returnObject == authentication.name")
        @WheelTimeout(value = "100ms", fallback = "cached")
        String one(String owner) {
            time.advance(LIMIT);
            return "alice";
        }

        @AuthorizeReturnObject
        @WheelTimeout(value = "100ms", fallback = "cachedSecret")
        Secret secret() {
            time.advance(LIMIT);
            return new Secret();
        }

        @PostAuthorize("returnObject.getNow('alice') == authentication.name")
        @WheelTimeout(value = "100ms", fallback = "cachedLater")
        CompletableFuture<String> later(String owner) {
            return new CompletableFuture<>();
        }

        @Async
        @PostAuthorize("returnObject.getNow('alice') == authentication.name")
        @WheelTimeout(value = "100ms", fallback = "cachedLater")
        CompletableFuture<String> async(String owner) {
            time.advance(LIMIT);
            return CompletableFuture.completedFuture("alice");
        }

        List<String> everyone() {
            return new ArrayList<>(List.of("alice", "bob"));
        }

        String cached(String owner) {
            return owner;
        }

        Secret cachedSecret() {
            return new Secret();
        }

        CompletableFuture<String> cachedLater(String owner) {
            return CompletableFuture.completedFuture(owner);
        }
    }

    static class Streams {

        @PostFilter("filterObject == authentication.name")
        @WheelTimeout(value = "100ms", fallback = "everyone")
        Flux<String> all() {
            return Flux.never();
        }

        @PostAuthorize("returnObject == authentication.name")
        @WheelTimeout(value = "100ms", fallback = "cached")
        Mono<String> one(String owner) {
            return Mono.never();
        }

        Flux<String> everyone() {
            return Flux.just("alice", "bob");
        }

        Mono<String> cached(String owner) {
            return Mono.just(owner);
        }
    }

    @BeforeEach
    void signIn() {
        SecurityContextHolder.getContext().setAuthentication(ALICE);
    }

    @AfterEach
    void signOut() {
        SecurityContextHolder.clearContext();
    }

    private <T> void with(Class<?> security, Class<T> type, Consumer<T> test) {
        new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(TimerWheelAutoConfiguration.class))
                .withUserConfiguration(VirtualTime.class, security, type)
                .run(context -> {
                    time = context.getBean(VirtualTime.class);
                    test.accept(context.getBean(type));
                });
    }

    /** The limit passes on a thread that has no user. */
    private <T> T afterTheLimit(CompletableFuture<T> answer) {
        CompletableFuture.runAsync(() -> time.advance(LIMIT)).join();
        return answer.join();
    }

    private <T> T subscribed(Mono<T> stream) {
        return afterTheLimit(stream.contextWrite(ReactiveSecurityContextHolder.withAuthentication(ALICE))
                .toFuture());
    }

    @Test
    void answerOfABlockingMethodOrAFutureIsFilteredOrDenied() {
        with(Blocking.class, Documents.class, documents -> {
            assertThat(documents.all()).containsExactly("alice");
            assertThat(documents.one("alice")).isEqualTo("alice");
            assertThatExceptionOfType(AccessDeniedException.class).isThrownBy(() -> documents.one("bob"));
            assertThatExceptionOfType(AccessDeniedException.class).isThrownBy(documents.secret()::text);

            assertThat(afterTheLimit(documents.later("alice"))).isEqualTo("alice");
            assertThatThrownBy(() -> afterTheLimit(documents.later("bob")))
                    .hasCauseInstanceOf(AccessDeniedException.class);
            assertThat(documents.async("alice")).isCompletedWithValue("alice");
            assertThatThrownBy(documents.async("bob")::join).hasCauseInstanceOf(AccessDeniedException.class);
        });
    }

    @Test
    void answerOfAStreamIsFilteredOrDenied() {
        signOut();
        with(Reactive.class, Streams.class, streams -> {
            assertThat(subscribed(streams.all().collectList())).containsExactly("alice");
            assertThat(subscribed(streams.one("alice"))).isEqualTo("alice");
            assertThatThrownBy(() -> subscribed(streams.one("bob"))).hasCauseInstanceOf(AccessDeniedException.class);
        });
    }
}
