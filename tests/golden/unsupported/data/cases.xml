<TestCases>
  <TestCase name="SOAP" soapBase="true" wsdlKey="k" operationName="o"/>
  <TestCase name="Lua" url="/" method="GET"><perfConfig type="wrk" filePath="post.lua"/></TestCase>
  <TestCase name="Database" url="/" method="GET" repeatScenarioProviderName="users"/>
  <TestCase name="Java" url="/" method="GET" repeatScenarioProviderName="java"/>
  <TestCase name="Disabled" url="/" method="GET" repeatScenarioProviderName="off"/>
  <TestCase name="Defaults" url="/" method="GET" soapBase="false" numberOfExecutions="1"><perfConfig type="none"/></TestCase>
</TestCases>
