package dev.timerwheel.docs;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.timerwheel.TimerWheel;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class IdeMetadataTest {

    @Test
    void describesEveryProperty() throws Exception {
        Path metadata = Path.of(TimerWheel.class
                        .getProtectionDomain()
                        .getCodeSource()
                        .getLocation()
                        .toURI())
                .resolve("META-INF/spring-configuration-metadata.json");
        assertThat(metadata).as("what Boot's annotation processor writes").exists();

        List<JsonNode> described = new ObjectMapper()
                .readTree(metadata.toFile())
                .get("properties")
                .valueStream()
                .filter(property -> property.get("name").textValue().startsWith("timer-wheel."))
                .filter(property -> !property.has("deprecation"))
                .toList();

        assertThat(described)
                .extracting(property -> property.get("name").textValue())
                .contains("timer-wheel.loops")
                .containsExactlyInAnyOrderElementsOf(DeclaredProperties.all().keySet());
        assertThat(described)
                .allSatisfy(property -> assertThat(property.path("description").asText())
                        .as(property.get("name").textValue())
                        .matches("[A-Z][^{}]+\\."));
    }
}
