package dev.timerwheel;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.client.ClientKind;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {

    private static final String API = "dev.timerwheel";
    private static final String WHEEL = API + ".internal.wheel";
    private static final String LOOP = API + ".internal.loop";
    private static final String GUARD = API + ".internal.guard";
    private static final String WIRING = API + ".autoconfigure";
    private static final String CLIENTS = API + ".client";
    private static final List<String> INTEGRATIONS = Stream.of(
                    "aspect", "scheduling", "actuate", "web", "durable", "lock")
            .map(name -> API + "." + name)
            .toList();

    private static final JavaClasses LIBRARY = new ClassFileImporter()
            .importUrl(TimerWheel.class.getProtectionDomain().getCodeSource().getLocation());

    private static final DescribedPredicate<JavaClass> FOREIGN = resideOutsideOfPackage(API + "..");
    private static final DescribedPredicate<JavaClass> LOOP_SNAPSHOT = resideInAPackage(LOOP)
            .and(describe("a snapshot", type -> type.getName().contains("Snapshot")));

    @Test
    void everyClassIsOnAFloor() {
        classes()
                .should()
                .resideInAnyPackage(WHEEL, LOOP, GUARD, API, WIRING, CLIENTS + "..")
                .orShould()
                .resideInAnyPackage(INTEGRATIONS.toArray(String[]::new))
                .check(LIBRARY);
    }

    @Test
    void wheelsNeedOnlyTheJdk() {
        mayUse(WHEEL, resideInAnyPackage(WHEEL, "java..", "org.jspecify.."));
    }

    @Test
    void wheelsKnowNeitherThreadsNorClocks() {
        noClasses()
                .that()
                .resideInAPackage(WHEEL)
                .should()
                .dependOnClassesThat(resideInAnyPackage("java.time..", "java.util.concurrent..")
                        .or(JavaClass.Predicates.belongToAnyOf(Thread.class, System.class)))
                .check(LIBRARY);
    }

    @Test
    void lowerFloorsLookOnlyDown() {
        mayUse(LOOP, FOREIGN.or(resideInAnyPackage(LOOP, WHEEL)));
        mayUse(GUARD, FOREIGN.or(resideInAnyPackage(GUARD, LOOP, WHEEL)));
        mayUse(API, FOREIGN.or(resideInAnyPackage(API, GUARD, LOOP, WHEEL)));
    }

    @Test
    void lowerFloorsNeedNoSpring() {
        noClasses()
                .that()
                .resideInAnyPackage(WHEEL, LOOP, GUARD, API)
                .should()
                .dependOnClassesThat()
                .resideInAPackage("org.springframework..")
                .check(LIBRARY);
    }

    @Test
    void integrationsUseTheApiTheGuardAndSnapshotsButNotEachOther() {
        for (String integration : INTEGRATIONS) {
            classes()
                    .that()
                    .resideInAPackage(integration)
                    .should()
                    .onlyDependOnClassesThat(FOREIGN.or(resideInAnyPackage(integration, API, GUARD))
                            .or(LOOP_SNAPSHOT))
                    .allowEmptyShould(true)
                    .check(LIBRARY);
        }
    }

    @Test
    void adaptersAndOutgoingHttpUseTheSupportedApiAlone() {
        DescribedPredicate<JavaClass> supported =
                resideInAPackage(API).and(not(JavaClass.Predicates.equivalentTo(WheelInternals.class)));
        for (ClientKind kind : ClientKind.values()) {
            String adapter = CLIENTS + "." + kind.label();
            mayUse(adapter, FOREIGN.or(supported).or(resideInAPackage(adapter)));
        }
        DescribedPredicate<JavaClass> outgoing = JavaClass.Predicates.belongToAnyOf(Stream.of(
                        "DeadlineRequestInterceptor",
                        "DeadlineRequestFactories",
                        "Exchange",
                        "CancellingHttpClient",
                        "DeadlineHeader")
                .map(name -> LIBRARY.get(API + ".web." + name).reflect())
                .toArray(Class<?>[]::new));
        classes()
                .that(outgoing)
                .should()
                .onlyDependOnClassesThat(FOREIGN.or(supported).or(outgoing))
                .check(LIBRARY);
    }

    @Test
    void packagesFormNoCycle() {
        slices().matching("dev.(**)").should().beFreeOfCycles().check(LIBRARY);
    }

    private static void mayUse(String floor, DescribedPredicate<JavaClass> allowed) {
        classes()
                .that()
                .resideInAPackage(floor)
                .should()
                .onlyDependOnClassesThat(allowed)
                .check(LIBRARY);
    }
}
