package dev.timerwheel.internal.durable;

import com.arjuna.ats.arjuna.common.arjPropertyManager;
import com.arjuna.ats.internal.jta.transaction.arjunacore.TransactionManagerImple;
import com.arjuna.ats.internal.jta.transaction.arjunacore.TransactionSynchronizationRegistryImple;
import io.agroal.api.AgroalDataSource;
import io.agroal.api.configuration.supplier.AgroalDataSourceConfigurationSupplier;
import io.agroal.api.security.NamePrincipal;
import io.agroal.narayana.NarayanaTransactionIntegration;
import java.sql.SQLException;
import java.util.List;
import org.h2.jdbcx.JdbcDataSource;
import org.junit.jupiter.api.Tag;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.transaction.jta.JtaTransactionManager;

/** With Narayana and an XA pool, which binds no connection before the first statement. */
@Tag("slow")
class JtaTimersTest extends TimersContract {

    @Override
    String url() {
        return Instance.newH2() + ";DB_CLOSE_DELAY=-1";
    }

    @Override
    List<Class<?>> beans() {
        return List.of(Jta.class);
    }

    @Configuration(proxyBeanMethods = false)
    static class Jta {

        Jta() {
            arjPropertyManager.getCoordinatorEnvironmentBean().setTransactionStatusManagerEnable(false);
            System.setProperty("ObjectStoreEnvironmentBean.objectStoreDir", "target/narayana");
        }

        @Bean
        JtaTransactionManager transactionManager() {
            return new JtaTransactionManager(new TransactionManagerImple());
        }

        @Bean
        AgroalDataSource dataSource(Environment environment) throws SQLException {
            return AgroalDataSource.from(new AgroalDataSourceConfigurationSupplier()
                    .connectionPoolConfiguration(pool -> pool.maxSize(10)
                            .transactionIntegration(new NarayanaTransactionIntegration(
                                    new TransactionManagerImple(), new TransactionSynchronizationRegistryImple()))
                            .connectionFactoryConfiguration(
                                    factory -> factory.connectionProviderClass(JdbcDataSource.class)
                                            .principal(new NamePrincipal("sa"))
                                            .jdbcUrl(environment.getRequiredProperty("spring.datasource.url")))));
        }
    }
}
