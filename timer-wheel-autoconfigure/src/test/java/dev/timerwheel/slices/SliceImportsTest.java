package dev.timerwheel.slices;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.autoconfigure.TimerWheelSliceAutoConfiguration;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.boot.test.autoconfigure.OverrideAutoConfiguration;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;
import org.springframework.core.type.classreading.SimpleMetadataReaderFactory;
import org.springframework.util.ClassUtils;

/** A slice reads a list of its own, which must follow the list that production reads. */
class SliceImportsTest {

    private final PathMatchingResourcePatternResolver resources = new PathMatchingResourcePatternResolver();

    @Test
    void eachListHasWhatProductionHasButTheConsoleAndWithoutSqlDurableTimers() throws IOException {
        List<String> all = new ArrayList<>(
                ImportCandidates.load(AutoConfiguration.class, null).getCandidates());
        all.removeIf(name -> !name.startsWith("dev.timerwheel.") || name.contains("Console"));
        all.add(TimerWheelSliceAutoConfiguration.class.getName());

        assertThat(resources.getResources("classpath*:META-INF/spring/*.test.autoconfigure.*.imports"))
                .filteredOn(Resource::isFile)
                .hasSize(38)
                .allSatisfy(list -> {
                    boolean sql = list.getFilename().matches(".*(Jdbc|Jooq|Jpa)\\.imports");
                    assertThat(list.getContentAsString(UTF_8).lines())
                            .as(list.getFilename())
                            .containsExactlyElementsOf(all.stream()
                                    .filter(name -> sql || !name.contains("Durable"))
                                    .toList());
                });
    }

    @Test
    void everySliceOfBootReadsAList() throws IOException {
        List<Class<?>> slices = new ArrayList<>();
        for (Resource file :
                resources.getResources("classpath*:org/springframework/boot/test/autoconfigure/**/*Test.class")) {
            var type = new SimpleMetadataReaderFactory().getMetadataReader(file).getAnnotationMetadata();
            if (type.isAnnotated(OverrideAutoConfiguration.class.getName())) {
                slices.add(ClassUtils.resolveClassName(type.getClassName(), null));
            }
        }

        assertThat(slices)
                .hasSizeGreaterThanOrEqualTo(19)
                .allSatisfy(slice -> assertThat(MergedAnnotations.from(slice).stream()
                                .flatMap(annotation ->
                                        ImportCandidates.load(annotation.getType(), null).getCandidates().stream()))
                        .as(slice.getSimpleName())
                        .contains(TimerWheelSliceAutoConfiguration.class.getName()));
    }
}
