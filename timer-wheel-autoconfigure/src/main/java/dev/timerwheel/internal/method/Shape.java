package dev.timerwheel.internal.method;

import dev.timerwheel.internal.Classes;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.lang.reflect.WildcardType;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import java.util.concurrent.Future;
import java.util.stream.BaseStream;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.ResolvableType;

/** When a method's work is over, as told by its return type. Optional libraries are known by name only. */
enum Shape {
    BLOCKING,
    STAGE,
    /** A plain {@link Future}, which can be bounded only under {@code @Async}: it does not say when it is done. */
    FUTURE,
    MONO,
    FLUX,
    FLOW,
    SUSPEND,
    SUSPEND_FLOW,
    /** The work goes on after the method has returned, where we can neither watch nor stop it. */
    UNBOUNDED;

    private static final String KOTLIN_FLOW = "kotlinx.coroutines.flow.Flow";
    private static final List<String> DEFERRED = List.of(
            Future.class.getName(),
            CompletionStage.class.getName(),
            Callable.class.getName(),
            BaseStream.class.getName(),
            Flow.Publisher.class.getName(),
            KOTLIN_FLOW,
            "kotlin.sequences.Sequence",
            "kotlinx.coroutines.Job",
            "org.reactivestreams.Publisher",
            "org.springframework.web.context.request.async.DeferredResult",
            "org.springframework.web.context.request.async.WebAsyncTask",
            "org.springframework.web.servlet.mvc.method.annotation.ResponseBodyEmitter",
            "org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody");

    static Shape of(AnnotatedMethod annotated) {
        ResolvableType result = resultOf(annotated.method(), annotated.owner());
        Class<?> type = result.toClass();
        if (KotlinDetector.isSuspendingFunction(annotated.method())) {
            return type.getName().equals(KOTLIN_FLOW) ? SUSPEND_FLOW : isDeferred(result) ? UNBOUNDED : SUSPEND;
        }
        if (type == CompletableFuture.class || type == CompletionStage.class) {
            return STAGE;
        }
        return switch (type.getName()) {
            case "java.util.concurrent.Future" -> FUTURE;
            case "reactor.core.publisher.Mono" -> MONO;
            case "reactor.core.publisher.Flux", "org.reactivestreams.Publisher" -> FLUX;
            case KOTLIN_FLOW -> FLOW;
            default -> isDeferred(result) ? UNBOUNDED : BLOCKING;
        };
    }

    /** Returns the type that the method's callers get. A suspending function declares it in its continuation. */
    static ResolvableType resultOf(Method method, Class<?> owner) {
        if (!KotlinDetector.isSuspendingFunction(method)) {
            return ResolvableType.forMethodReturnType(method, owner);
        }
        ResolvableType wildcard = ResolvableType.forMethodParameter(method, method.getParameterCount() - 1, owner)
                .getGeneric(0);
        Type bound = wildcard.getType() instanceof WildcardType type && type.getLowerBounds().length > 0
                ? type.getLowerBounds()[0]
                : wildcard.getType();
        return ResolvableType.forType(bound, ResolvableType.forClass(method.getDeclaringClass(), owner));
    }

    boolean isStream() {
        return this == MONO || this == FLUX || this == FLOW || this == SUSPEND_FLOW;
    }

    /** Returns the libraries that this shape needs and the application lacks. */
    List<String> missingLibraries() {
        boolean suspends = this == SUSPEND || this == SUSPEND_FLOW;
        List<String> missing = new ArrayList<>();
        if (this == FLUX && !Classes.isPresent("reactor.core.publisher.Flux")) {
            missing.add("io.projectreactor:reactor-core");
        }
        if ((suspends || this == FLOW) && !Classes.isPresent("kotlinx.coroutines.reactor.MonoKt")) {
            missing.add("org.jetbrains.kotlinx:kotlinx-coroutines-reactor");
        }
        if (suspends && !KotlinDetector.isKotlinReflectPresent()) {
            missing.add("org.jetbrains.kotlin:kotlin-reflect");
        }
        return missing;
    }

    private static boolean isDeferred(ResolvableType result) {
        Class<?> type = result.toClass();
        if (Classes.isA(type, "org.springframework.http.HttpEntity")) {
            return isDeferred(result.getGeneric(0));
        }
        return DEFERRED.stream().anyMatch(name -> Classes.isA(type, name))
                || (type != Object.class
                        && ReactiveAdapterRegistry.getSharedInstance().getAdapter(type) != null);
    }
}
