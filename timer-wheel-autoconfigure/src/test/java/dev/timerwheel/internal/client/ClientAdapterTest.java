package dev.timerwheel.internal.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;
import static org.mockito.Mockito.mock;

import dev.timerwheel.internal.client.ClientReach.Entry;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Scope;
import org.springframework.context.annotation.ScopedProxyMode;
import org.springframework.data.redis.core.ReactiveRedisOperations;

/** Whatever a client's bean looks like, its application starts, and the endpoint tells the truth about it. */
@ExtendWith(OutputCaptureExtension.class)
class ClientAdapterTest {

    private final ApplicationContextRunner runner = new ApplicationContextRunner().withBean(Shouting.class);

    interface Post {
        String send();
    }

    static class Shouting extends ClientAdapter<Post> {

        Shouting() {
            super(ClientKind.MAIL, Post.class);
        }

        @Override
        protected Object adapt(Post client) {
            if (client instanceof OfAnotherVersion) {
                throw new NoSuchMethodError("hook");
            }
            return SameClassProxy.of(
                    client, call -> call.getMethod().getName().equals("send") ? call.proceed() + "!" : call.proceed());
        }
    }

    static class Open implements Post {

        final List<String> outbox = List.of("letter");

        @Override
        public String send() {
            return outbox.get(0);
        }
    }

    static final class Final extends Open {}

    static class WithFinalMethod extends Open {

        final int size() {
            return outbox.size();
        }
    }

    static class WithPrivateConstructor extends Open {

        private WithPrivateConstructor() {}
    }

    static class OfAnotherVersion extends Open {}

    static class InACircle extends Open {

        @Autowired
        Sender sender;
    }

    static class Sender {

        @Autowired
        InACircle post;
    }

    static class Scoped {

        @Bean
        @Scope(value = "prototype", proxyMode = ScopedProxyMode.TARGET_CLASS)
        Open post() {
            return new Open();
        }
    }

    @Test
    void beanKeepsItsClassAndItsFields() {
        runner.withBean("post", Open.class).run(context -> {
            assertThat(context.getBean(Open.class).send()).isEqualTo("letter!");
            assertThat(context.getBean(Open.class).outbox).containsExactly("letter");
            assertThat(entries(context)).containsExactly(new Entry("mail", "post", true, null));
        });
    }

    @Test
    void lambdaIsReachedByItsInterface() {
        runner.withBean("post", Post.class, () -> () -> "card")
                .run(context -> assertThat(context.getBean(Post.class).send()).isEqualTo("card!"));
    }

    @ParameterizedTest
    @ValueSource(classes = {Final.class, WithFinalMethod.class, WithPrivateConstructor.class, OfAnotherVersion.class})
    void beanThatCannotBeAdaptedIsLeftAloneWithAWarning(Class<? extends Post> type, CapturedOutput output) {
        runner.withBean("post", type).run(context -> {
            assertThat(context.getBean(type)).isExactlyInstanceOf(type);
            Entry entry = entries(context).get(0);
            assertThat(entry.reached()).isFalse();
            assertThat(entry.reason()).contains(type == OfAnotherVersion.class ? "hook" : type.getName());
            assertThat(output.getAll()).containsOnlyOnce("client 'post'").contains(entry.reason());
        });
    }

    @Test
    void beanInACircularReferenceIsAdaptedOnce() {
        runner.withAllowCircularReferences(true)
                .withBean(InACircle.class)
                .withBean(Sender.class)
                .run(context -> {
                    assertThat(context.getBean(Sender.class).post).isSameAs(context.getBean(InACircle.class));
                    assertThat(context.getBean(InACircle.class).send()).isEqualTo("letter!");
                });
    }

    @Test
    void scopedBeanIsAdaptedAndListedOnce() {
        runner.withUserConfiguration(Scoped.class).run(context -> {
            assertThat(entries(context)).containsExactly(new Entry("mail", "post", true, null));
            assertThat(context.getBean(Open.class).send()).isEqualTo("letter!");
        });
    }

    @Test
    void lazyBeanIsListedButNotMade() {
        runner.withBean("post", Post.class, () -> fail("made"), bean -> bean.setLazyInit(true))
                .run(context -> assertThat(entries(context)).containsExactly(new Entry("mail", "post", true, null)));
    }

    @Test
    void beanThatNoPostProcessorSawIsNotReached() {
        runner.withInitializer(context -> context.getBeanFactory().registerSingleton("post", new Open()))
                .run(context -> assertThat(entries(context).get(0).reached()).isFalse());
    }

    @Test
    void kindWithoutAnAdapterIsListedAsNotReached() {
        runner.withBean("events", ReactiveRedisOperations.class, () -> mock(ReactiveRedisOperations.class))
                .run(context -> assertThat(entries(context)).singleElement().satisfies(entry -> {
                    assertThat(entry.kind()).isEqualTo("reactive-redis");
                    assertThat(entry.reached()).isFalse();
                    assertThat(entry.reason()).contains("no adapter");
                }));
    }

    @Test
    void fieldThatALibraryHasRenamedReadsAsNullAndSaysWhy(CapturedOutput output) {
        PrivateField<Object> renamed = new PrivateField<>(Open.class.getName(), "queue", Object.class);
        PrivateField<String> retyped = new PrivateField<>(Open.class.getName(), "outbox", String.class);

        assertThat(renamed.get(new Open())).isNull();
        assertThat(retyped.whyMissing()).contains("outbox");
        assertThat(output.getAll()).containsOnlyOnce(renamed.whyMissing());
        assertThat(new PrivateField<>("com.acme.Absent", "queue", String.class).whyMissing())
                .isNull();
        assertThat(new PrivateField<>(Open.class.getName(), "outbox", Object.class).get(new Open()))
                .isEqualTo(List.of("letter"));
    }

    private static List<Entry> entries(ConfigurableApplicationContext context) {
        return new ClientReach(ClientSwitch.of(context.getEnvironment()), context.getBeanFactory()).entries();
    }
}
