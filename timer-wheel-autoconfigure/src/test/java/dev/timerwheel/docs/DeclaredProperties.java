package dev.timerwheel.docs;

import java.lang.reflect.Parameter;
import java.util.Map;
import java.util.TreeMap;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.context.annotation.ClassPathScanningCandidateComponentProvider;
import org.springframework.core.type.filter.AnnotationTypeFilter;
import org.springframework.util.ClassUtils;

/** The properties that the library binds. */
final class DeclaredProperties {

    private DeclaredProperties() {}

    /** Returns the constructor parameter that takes each property, by the property's full name. */
    static Map<String, Parameter> all() {
        var scanner = new ClassPathScanningCandidateComponentProvider(false);
        scanner.addIncludeFilter(new AnnotationTypeFilter(ConfigurationProperties.class));
        Map<String, Parameter> properties = new TreeMap<>();
        for (BeanDefinition found : scanner.findCandidateComponents("dev.timerwheel")) {
            Class<?> type = ClassUtils.resolveClassName(found.getBeanClassName(), null);
            String prefix = type.getAnnotation(ConfigurationProperties.class).value();
            for (Parameter parameter : type.getDeclaredConstructors()[0].getParameters()) {
                properties.put(prefix + "." + DataObjectPropertyName.toDashedForm(parameter.getName()), parameter);
            }
        }
        return properties;
    }
}
