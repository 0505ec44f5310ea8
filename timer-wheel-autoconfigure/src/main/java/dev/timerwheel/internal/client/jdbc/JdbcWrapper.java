package dev.timerwheel.internal.client.jdbc;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.sql.CallableStatement;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.cglib.core.CodeGenerationException;
import org.springframework.cglib.core.SpringNamingPolicy;
import org.springframework.cglib.proxy.Callback;
import org.springframework.cglib.proxy.CallbackFilter;
import org.springframework.cglib.proxy.Dispatcher;
import org.springframework.cglib.proxy.Enhancer;
import org.springframework.cglib.proxy.Factory;
import org.springframework.cglib.proxy.MethodInterceptor;
import org.springframework.cglib.proxy.NoOp;
import org.springframework.objenesis.SpringObjenesis;
import org.springframework.objenesis.instantiator.ObjectInstantiator;
import org.springframework.util.ClassUtils;

/**
 * Internal. The superclass of the generated classes that stand before JDBC objects. Such a class passes what stays in
 * the driver straight on, and all else to a {@link JdbcProxy}. The subclasses here write out the methods that every query
 * uses, where reflection would cost a good part of a short one. All are public, so that libraries can use reflection.
 */
public abstract class JdbcWrapper {

    // Indexes into the callbacks.
    private static final int WRITTEN_OUT = 0;
    private static final int STRAIGHT_ON = 1;
    private static final int TO_THE_PROXY = 2;

    private static final List<Class<?>> STANDARD = List.of(
            Connection.class,
            ResultSet.class,
            CallableStatement.class,
            PreparedStatement.class,
            Statement.class,
            DatabaseMetaData.class);

    private static final CallbackFilter FILTER = JdbcWrapper::callbackFor;

    private static final ClassValue<ObjectInstantiator<?>> BY_INTERFACES = new ClassValue<>() {
        @Override
        protected ObjectInstantiator<?> computeValue(Class<?> type) {
            try {
                return generate(superclassFor(type), Stream.concat(standardInterfaces(type), vendorsInterfaces(type)));
            } catch (LinkageError | CodeGenerationException e) {
                // A vendor's interface may name classes of a jar that the application lacks.
                return generate(superclassFor(type), standardInterfaces(type));
            }
        }
    };

    private static final ClassValue<ObjectInstantiator<?>> BY_CLASS = new ClassValue<>() {
        @Override
        protected ObjectInstantiator<?> computeValue(Class<?> type) {
            return generate(type, Stream.empty());
        }
    };

    @SuppressWarnings("NullAway.Init") // no constructor runs
    JdbcProxy handler;

    JdbcWrapper() {}

    /** Generates the commonest classes, so that the first query does not spend its limit on that. */
    static void prepare() {
        List.of(Connection.class, Statement.class, PreparedStatement.class, ResultSet.class)
                .forEach(BY_INTERFACES::get);
    }

    /** Returns an object with the interfaces of the handler's target. */
    static Object around(JdbcProxy handler) {
        JdbcWrapper wrapper = (JdbcWrapper) instantiate(BY_INTERFACES, handler);
        wrapper.handler = handler;
        return wrapper;
    }

    /** Returns an object of the class of the handler's target, whose own fields stay empty. */
    static Object subclassAround(JdbcProxy handler) {
        return instantiate(BY_CLASS, handler);
    }

    /** Returns what a wrapper stands before, and anything else as it is. */
    static @Nullable Object targetOf(@Nullable Object value) {
        return value instanceof Factory generated && generated.getCallback(TO_THE_PROXY) instanceof JdbcProxy handler
                ? handler.target
                : value;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof JdbcWrapper wrapper
                ? handler.target.equals(wrapper.handler.target)
                : handler.target.equals(other);
    }

    @Override
    public int hashCode() {
        return handler.target.hashCode();
    }

    @Override
    public String toString() {
        return handler.target.toString();
    }

    private static Object instantiate(ClassValue<ObjectInstantiator<?>> classes, JdbcProxy handler) {
        Factory made = (Factory) classes.get(handler.target.getClass()).newInstance();
        made.setCallbacks(new Callback[] {NoOp.INSTANCE, handler, handler});
        return made;
    }

    private static ObjectInstantiator<?> generate(Class<?> superclass, Stream<Class<?>> interfaces) {
        Enhancer enhancer = new Enhancer();
        enhancer.setSuperclass(superclass);
        enhancer.setInterfaces(interfaces.toArray(Class<?>[]::new));
        enhancer.setNamingPolicy(SpringNamingPolicy.INSTANCE);
        enhancer.setCallbackTypes(new Class<?>[] {NoOp.class, Dispatcher.class, MethodInterceptor.class});
        enhancer.setCallbackFilter(FILTER);
        Class<?> generated = enhancer.createClass();
        return new SpringObjenesis().getInstantiatorOf(generated);
    }

    private static Class<?> superclassFor(Class<?> type) {
        if (Connection.class.isAssignableFrom(type)) {
            return WatchedConnection.class;
        }
        if (PreparedStatement.class.isAssignableFrom(type)) {
            return WatchedStatement.class;
        }
        return ResultSet.class.isAssignableFrom(type) ? WatchedRows.class : JdbcWrapper.class;
    }

    /** Named anew, since some libraries look only at the interfaces that a class itself declares. */
    private static Stream<Class<?>> standardInterfaces(Class<?> type) {
        return STANDARD.stream().filter(each -> each.isAssignableFrom(type));
    }

    private static Stream<Class<?>> vendorsInterfaces(Class<?> type) {
        return ClassUtils.getAllInterfacesForClassAsSet(type, JdbcWrapper.class.getClassLoader()).stream()
                .filter(each -> Modifier.isPublic(each.getModifiers()) && !each.isSealed())
                .filter(each -> !each.getName().matches("(java|org\\.springframework\\.(aop|cglib|core))\\..*"));
    }

    private static int callbackFor(Method method) {
        Class<?> declarer = method.getDeclaringClass();
        if (!Modifier.isPublic(method.getModifiers()) || JdbcWrapper.class.isAssignableFrom(declarer)) {
            return WRITTEN_OUT;
        }
        Class<?> result = method.getReturnType();
        boolean mayPassAWrapper = result == Statement.class
                || result == Connection.class
                || method.getName().equals("isWrapperFor")
                || Arrays.stream(method.getParameterTypes())
                        .anyMatch(type -> type == Object.class || type.isInterface());
        return Rule.of(method) != Rule.LOCAL || mayPassAWrapper || JdbcProxy.setsParameter(method)
                ? TO_THE_PROXY
                : STRAIGHT_ON;
    }
}
