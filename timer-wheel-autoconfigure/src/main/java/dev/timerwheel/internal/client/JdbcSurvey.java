package dev.timerwheel.internal.client;

import dev.timerwheel.internal.client.jdbc.DeadlineDataSourcePostProcessor;
import java.util.List;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Internal. Finds the {@link DataSource} beans. */
public final class JdbcSurvey implements ClientSurvey {

    private final ConfigurableListableBeanFactory beans;
    private final @Nullable DeadlineDataSourcePostProcessor adapter;

    /** @param adapter null if JDBC is switched off */
    public JdbcSurvey(ConfigurableListableBeanFactory beans, @Nullable DeadlineDataSourcePostProcessor adapter) {
        this.beans = beans;
        this.adapter = adapter;
    }

    @Override
    public ClientKind kind() {
        return ClientKind.JDBC;
    }

    @Override
    public List<Client> clients() {
        return Stream.of(beans.getBeanNamesForType(DataSource.class, true, false))
                .filter(name -> !ScopedProxyUtils.isScopedTarget(name))
                .map(name -> new Client(name, shortfall(name)))
                .toList();
    }

    private @Nullable String shortfall(String name) {
        // A lazy bean, or a factory's product, is watched when it is made.
        return adapter != null && beans.getSingleton(name) instanceof DataSource ? adapter.shortfall(name) : null;
    }
}
