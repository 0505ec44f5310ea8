package dev.timerwheel.internal.method;

import dev.timerwheel.WheelTimeout;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.ExecutableMode;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.beans.factory.aot.BeanRegistrationAotContribution;
import org.springframework.beans.factory.aot.BeanRegistrationAotProcessor;
import org.springframework.beans.factory.support.RegisteredBean;
import org.springframework.util.ClassUtils;

/** Tells Spring's ahead-of-time processing what the aspect reads and calls by reflection. */
final class WheelTimeoutHints implements BeanRegistrationAotProcessor {

    @Override
    public @Nullable BeanRegistrationAotContribution processAheadOfTime(RegisteredBean bean) {
        List<AnnotatedMethod> methods = AnnotatedMethod.allOf(ClassUtils.getUserClass(bean.getBeanClass()));
        if (methods.isEmpty()) {
            return null;
        }
        return (generation, code) -> {
            ReflectionHints hints = generation.getRuntimeHints().reflection();
            hints.registerType(WheelTimeout.class);
            for (AnnotatedMethod method : methods) {
                hints.registerMethod(method.method(), ExecutableMode.INVOKE);
                Fallback.candidates(method).forEach(fallback -> hints.registerMethod(fallback, ExecutableMode.INVOKE));
            }
        };
    }
}
