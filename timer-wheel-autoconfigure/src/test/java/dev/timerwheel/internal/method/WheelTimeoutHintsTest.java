package dev.timerwheel.internal.method;

import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.WheelTimeout;
import org.junit.jupiter.api.Test;
import org.springframework.aot.generate.ClassNameGenerator;
import org.springframework.aot.generate.DefaultGenerationContext;
import org.springframework.aot.generate.InMemoryGeneratedFiles;
import org.springframework.aot.hint.predicate.RuntimeHintsPredicates;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.aot.ApplicationContextAotGenerator;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.javapoet.ClassName;

class WheelTimeoutHintsTest {

    static class Work {

        @WheelTimeout(value = "1s", fallback = "answer")
        void call() {}

        @SuppressWarnings("unused") // a fallback
        private void answer() {}
    }

    @Test
    void aheadOfTimeProcessingRegistersTheAnnotationAndAPrivateFallback() throws Exception {
        DefaultGenerationContext generation = new DefaultGenerationContext(
                new ClassNameGenerator(ClassName.get("example", "Application")), new InMemoryGeneratedFiles());
        try (GenericApplicationContext context = new GenericApplicationContext()) {
            context.registerBeanDefinition("work", new RootBeanDefinition(Work.class));
            new ApplicationContextAotGenerator().processAheadOfTime(context, generation);
        }
        assertThat(generation.getRuntimeHints())
                .matches(RuntimeHintsPredicates.reflection().onType(WheelTimeout.class))
                .matches(RuntimeHintsPredicates.reflection()
                        .onMethod(Work.class.getDeclaredMethod("answer"))
                        .invoke());
    }
}
