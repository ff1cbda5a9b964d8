// `karate.faker`. Its values follow the run's seed, and its addresses are in domains that are kept for examples.
/** @type {Module} */
(({ native, karate }) => {
  const randomInt = (/** @type {number[]} */ ...bounds) => {
    const [least, most] = bounds.length > 1 ? bounds : [0, bounds[0] ?? 1000];
    return least + Math.floor(native("random") * (most - least + 1));
  };
  /** @param {ArrayLike<string>} all */
  const pick = (all) => all[randomInt(all.length - 1)];
  /** @param {string} all */
  const oneOf = (all) => () => pick(all.split(","));
  /** @param {number} length @param {() => string} make */
  const several = (length, make) => Array.from({ length }, make);
  /** @param {number} length */
  const digits = (length) => several(length, () => pick("0123456789")).join("");
  const randomFloat = (/** @type {number[]} */ ...bounds) => {
    const [least, most] = bounds.length > 1 ? bounds : [0, bounds[0] ?? 1];
    return least + native("random") * (most - least);
  };

  const firstName = oneOf("Ada,Bruno,Chen,Dara,Elif,Femi,Greta,Hugo,Ines,Jonas,Kira,Liam,Mina,Noor,Omar,Priya");
  const lastName = oneOf("Abbott,Berg,Costa,Dubois,Evans,Fischer,Garcia,Haddad,Ito,Jensen,Khan,Lopez,Novak,Okafor");
  const word = oneOf("amber,bridge,cedar,delta,ember,field,grove,harbor,island,juniper,kettle,lantern,meadow,north");
  /** @param {string} text */
  const capital = (text) => text[0].toUpperCase() + text.slice(1);
  const userName = () => `${firstName()}.${lastName()}${digits(4)}`.toLowerCase();
  const sentence = () => `${capital(several(randomInt(5, 10), word).join(" "))}.`;

  return {
    faker: {
      firstName,
      lastName,
      userName,
      word,
      sentence,
      randomInt,
      randomFloat,
      uuid: karate.uuid,
      fullName: () => `${firstName()} ${lastName()}`,
      email: () => `${userName()}@example.${pick(["com", "org", "net"])}`,
      phoneNumber: () => `+1-${randomInt(201, 989)}-555-01${digits(2)}`,
      city: oneOf("Accra,Bergen,Cusco,Denver,Izmir,Kyoto,Leeds,Lyon,Perth,Porto,Pune,Quebec"),
      country: oneOf("Brazil,Canada,France,Ghana,India,Japan,Kenya,Norway,Peru,Portugal,Spain"),
      streetAddress: () => `${randomInt(1, 9999)} ${capital(word())} ${pick(["Street", "Road", "Lane", "Avenue"])}`,
      zipCode: () => digits(5),
      latitude: () => randomFloat(-90, 90),
      longitude: () => randomFloat(-180, 180),
      companyName: () => `${capital(word())} ${pick(["Works", "Trading", "Labs", "Group"])}`,
      jobTitle: oneOf("Accountant,Analyst,Designer,Editor,Engineer,Nurse,Pilot,Teacher"),
      creditCardNumber: () => `4${digits(15)}`,
      randomBoolean: () => randomInt(1) === 1,
      paragraph: () => several(randomInt(3, 5), sentence).join(" "),
      alphanumeric: (length = 10) => several(length, () => pick("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789")).join(""),
      hexColor: () => `#${randomInt(0xffffff).toString(16).padStart(6, "0")}`,
      timestamp: () => Math.floor(Date.now() / 1000),
      timestampMs: () => Date.now(),
      isoTimestamp: () => new Date().toISOString(),
    },
  };
});
