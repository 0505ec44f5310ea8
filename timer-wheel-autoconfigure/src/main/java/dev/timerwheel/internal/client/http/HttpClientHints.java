package dev.timerwheel.internal.client.http;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.aot.hint.TypeReference;
import org.springframework.util.ClassUtils;

/** Internal. Tells a native image of the fields that this package reads, and of its proxies. */
public final class HttpClientHints implements RuntimeHintsRegistrar {

    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
        for (SpringField field : SpringField.values()) {
            hints.reflection().registerTypeIfPresent(loader, field.owner, type -> type.withField(field.field));
        }
        List<String> proxied = new ArrayList<>(List.of(
                "org.springframework.web.client.RestClient$Builder",
                "org.springframework.web.reactive.function.client.WebClient$Builder",
                ServiceGroups.REST_CLIENT,
                ServiceGroups.WEB_CLIENT,
                ServiceGroups.CALLBACK));
        List<String> called = new ArrayList<>(List.of(ServiceGroups.GROUPS));
        for (String home : BlockingClients.TEMPLATE_PACKAGES) {
            proxied.add(home + ".RestTemplateCustomizer");
            called.add(home + ".RestTemplateBuilder");
        }
        called.addAll(proxied);
        for (String name : called) {
            hints.reflection().registerTypeIfPresent(loader, name, MemberCategory.INVOKE_PUBLIC_METHODS);
        }
        proxied.stream()
                .filter(name -> ClassUtils.isPresent(name, loader))
                .forEach(name -> hints.proxies().registerJdkProxy(TypeReference.of(name)));
    }
}
