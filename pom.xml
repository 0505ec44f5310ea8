<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>dev.timerwheel</groupId>
  <artifactId>timer-wheel-parent</artifactId>
  <version>0.1.0</version>
  <packaging>pom</packaging>
  <name>Timer Wheel</name>
  <description>Timeouts for Spring Boot that stop work, cost little and can be inspected at run time.</description>

  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0.txt</url>
    </license>
  </licenses>

  <modules>
    <module>timer-wheel-autoconfigure</module>
    <module>timer-wheel-starter</module>
    <module>sample-app</module>
  </modules>

  <properties>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <project.reporting.outputEncoding>UTF-8</project.reporting.outputEncoding>
    <maven.compiler.release>17</maven.compiler.release>
    <maven.compiler.parameters>true</maven.compiler.parameters>

    <!-- No BOM is imported here: one jar serves both lines of Boot, so each module picks its own. -->
    <spring-boot3.version>3.5.16</spring-boot3.version>
    <spring-boot4.version>4.2.0</spring-boot4.version>
    <aws-sdk.version>2.59.7</aws-sdk.version>
    <greenmail.version>2.1.13</greenmail.version>
    <datasource-proxy.version>1.11.0</datasource-proxy.version>

    <surefire.version>3.5.6</surefire.version>
    <!-- The last Error Prone that runs on Java 17. -->
    <error-prone.version>2.42.0</error-prone.version>
    <!-- 0.14 refuses JSpecify mode on Java 17 before 17.0.19. -->
    <nullaway.version>0.13.8</nullaway.version>
    <error-prone.options>-XepDisableWarningsInGeneratedCode</error-prone.options>
    <nullaway.options>-Xep:NullAway:ERROR -XepOpt:NullAway:AnnotatedPackages=dev.timerwheel -XepOpt:NullAway:JSpecifyMode=true</nullaway.options>

    <maven.test.redirectTestOutputToFile>true</maven.test.redirectTestOutputToFile>

    <!-- Seconds that a test JVM may run. JUnit's own timeout is an interrupt, which a read from a socket ignores. -->
    <surefire.timeout>1200</surefire.timeout>

    <!-- Tests with this tag are left to CI, which sets it to "none". -->
    <timerwheel.test.excluded>slow</timerwheel.test.excluded>

    <!-- Empty, so that -DargLine=... adds to the test JVM's flags without replacing them. -->
    <argLine/>
  </properties>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-clean-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.5.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-source-plugin</artifactId>
          <version>3.4.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-javadoc-plugin</artifactId>
          <version>3.12.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-dependency-plugin</artifactId>
          <version>3.11.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-deploy-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-site-plugin</artifactId>
          <version>3.22.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.16.0</version>
          <configuration>
            <compilerArgs>
              <!-- "processing" warns about every annotation that no processor claims. -->
              <arg>-Xlint:all,-processing</arg>
              <arg>-Werror</arg>
              <arg>-XDcompilePolicy=simple</arg>
              <arg>--should-stop=ifError=FLOW</arg>
              <!-- NullAway's JSpecify mode refuses to start without this before Java 22. -->
              <arg>-XDaddTypeAnnotationsToSymbol=true</arg>
            </compilerArgs>
            <annotationProcessorPaths>
              <path>
                <groupId>com.google.errorprone</groupId>
                <artifactId>error_prone_core</artifactId>
                <version>${error-prone.version}</version>
              </path>
              <path>
                <groupId>com.uber.nullaway</groupId>
                <artifactId>nullaway</artifactId>
                <version>${nullaway.version}</version>
              </path>
            </annotationProcessorPaths>
          </configuration>
          <executions>
            <execution>
              <id>default-compile</id>
              <configuration>
                <compilerArgs combine.children="append">
                  <arg>-Xplugin:ErrorProne ${error-prone.options} ${nullaway.options}</arg>
                </compilerArgs>
              </configuration>
            </execution>
            <execution>
              <id>default-testCompile</id>
              <configuration>
                <compilerArgs combine.children="append">
                  <!-- Tests pass null on purpose. -->
                  <arg>-Xplugin:ErrorProne ${error-prone.options} -Xep:NullAway:OFF</arg>
                </compilerArgs>
              </configuration>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>${surefire.version}</version>
          <configuration>
            <!-- Test JVMs are short-lived, so start-up time matters more than peak speed. With less room for classes and
                 code they make full collections, whose pauses outlast the tests' limits. -->
            <argLine>-Xmx768m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:MetaspaceSize=512m -XX:ReservedCodeCacheSize=512m ${argLine}</argLine>
            <excludedGroups>${timerwheel.test.excluded}</excludedGroups>
            <systemPropertyVariables>
              <junit.jupiter.execution.timeout.default>2m</junit.jupiter.execution.timeout.default>
              <spring.main.banner-mode>off</spring.main.banner-mode>
            </systemPropertyVariables>
          </configuration>
        </plugin>
        <plugin>
          <groupId>org.springframework.boot</groupId>
          <artifactId>spring-boot-maven-plugin</artifactId>
          <version>${spring-boot4.version}</version>
          <configuration>
            <!-- Lets "mvn spring-boot:run" pass through the modules that have nothing to run. -->
            <skip>true</skip>
          </configuration>
        </plugin>
      </plugins>
    </pluginManagement>

    <plugins>
      <plugin>
        <groupId>com.diffplug.spotless</groupId>
        <artifactId>spotless-maven-plugin</artifactId>
        <version>3.11.0</version>
        <configuration>
          <java>
            <includes>
              <include>src/*/java/**/*.java</include>
            </includes>
            <!-- It also removes unused imports, so no separate step is needed. -->
            <palantirJavaFormat>
              <version>2.103.0</version>
            </palantirJavaFormat>
          </java>
          <kotlin>
            <includes>
              <include>src/*/kotlin/**/*.kt</include>
            </includes>
            <ktfmt>
              <version>0.64</version>
              <style>KOTLINLANG</style>
              <maxWidth>120</maxWidth>
            </ktfmt>
          </kotlin>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>quick</id>
      <build>
        <pluginManagement>
          <plugins>
            <plugin>
              <artifactId>maven-compiler-plugin</artifactId>
              <executions>
                <execution>
                  <id>default-compile</id>
                  <configuration>
                    <compilerArgs combine.self="override">
                      <arg>-Xlint:all,-processing</arg>
                    </compilerArgs>
                  </configuration>
                </execution>
                <execution>
                  <id>default-testCompile</id>
                  <configuration>
                    <compilerArgs combine.self="override">
                      <arg>-Xlint:all,-processing</arg>
                    </compilerArgs>
                  </configuration>
                </execution>
              </executions>
            </plugin>
          </plugins>
        </pluginManagement>
      </build>
    </profile>
  </profiles>
</project>
